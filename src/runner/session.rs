//! The steps of one `capture` or `flaky`, in order.

use std::io::Seek;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use tempfile::TempDir;

use super::assertions::Assertions;
use super::event::Failure;
use super::outcomes::{Outcomes, Start};
use super::provenance::{self, Sources};
use super::record::Record;
use super::recorded_run::{RecordedRun, TensorState, measure};
use super::request::{Ended, Listener, Request, Stage, Status};
use super::save::Saver;
use super::staging::Staging;
use super::summary::Summary;
use super::supervisor::{Running, SIGNAL_CODES, Supervisor};
use super::trial::{Plan, Trial, Trials};
use super::{experiments, hook, size_cap};
use crate::error::{Error, Result, error};
use crate::parallel::Parallel;
use crate::store::capture::{Invocation, Purpose, bytes_under};
use crate::text::{counted, grouped, joined};

const PLAN_FILE: &str = "plan.json";
/// The same plan, for GoogleTest.
const TRIALS_FILE: &str = "trials.txt";

struct Session<'a> {
    request: &'a Request,
    listener: &'a mut dyn Listener,
    supervisor: Supervisor,
    /// Holds the hook and the plan.
    scratch: TempDir,
    staging: &'a mut Staging,
    /// What the cap left when the session began.
    room: u64,
    trials: Trials,
    outcomes: Outcomes,
    assertions: Assertions,
    /// Of the current stage, in starts of the command.
    status: Status,
    /// How often the command was started for the runs that the user asked for.
    starts: usize,
    /// That of the first of those that failed.
    exit_code: u8,
}

impl Session<'_> {
    fn is_experimenting(&self) -> bool {
        self.status.stage == Stage::Experiments
    }

    fn words(&self) -> Vec<String> {
        self.request.command.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    fn command(&self, trial: &Trial, plan: &Plan, is_offered: bool) -> Command {
        let offered = |file| if is_offered { self.scratch.path().join(file) } else { PathBuf::new() };
        let flag = |is_set: bool| if is_set { "1" } else { "" };
        let mut command = Command::new(&self.request.command[0]);
        command
            .args(&self.request.command[1..])
            .env("CLOSEUP_STAGING", self.staging.path())
            .env("CLOSEUP_CAP", self.room.to_string())
            .env("CLOSEUP_KEEP_PASSING", flag(self.request.records_passing()))
            .env("CLOSEUP_EXPERIMENTS", flag(self.is_experimenting()))
            .env("CLOSEUP_FUNCTIONS", flag(self.request.notes_functions))
            .env("CLOSEUP_PLAN", offered(PLAN_FILE))
            .env("CLOSEUP_TRIALS", offered(TRIALS_FILE))
            .envs(self.outcomes.googletest.filter(plan).map(|filter| ("GTEST_FILTER", filter)))
            .envs(trial.variables())
            // This capture may itself be run by a test under another.
            .env_remove("CLOSEUP_TEST");
        // The order of a set of strings can decide which numbers are drawn for what.
        if trial.seed.is_some() && std::env::var_os("PYTHONHASHSEED").is_none() {
            command.env("PYTHONHASHSEED", "0");
        }
        hook::load_from(self.scratch.path(), &mut command);
        command
    }

    fn add(&mut self, record: Record, mut run: RecordedRun) {
        let Outcomes { start, googletest, .. } = &mut self.outcomes;
        start.has_other_records |= !record.is_of_googletest;
        if googletest.add_record(&record, start.is_offered_plan) {
            self.assertions.add(record, run);
        } else {
            run.discard_tensors(TensorState::Unneeded);
        }
    }

    /// Takes in what the tests have left since the last call. Says how many of the records failed.
    fn gather(&mut self) -> usize {
        let is_experiment = self.is_experimenting();
        for event in self.staging.new_events() {
            self.outcomes.add(event, &self.trials, is_experiment);
        }
        let paths = self.staging.take_records();
        let measured = paths.iter().parallel_map(|path| measure(path, &self.trials));
        let mut failures = 0;
        for result in measured {
            match result {
                Ok((record, run)) => {
                    failures += usize::from(record.failed);
                    self.add(record, run);
                }
                Err(error) => self.outcomes.warnings.push(format!("a record could not be read: {error}")),
            }
        }
        if !paths.is_empty() {
            size_cap::fit(&mut self.assertions.all, self.room);
        }
        failures
    }

    /// A command that makes all the trials by itself counts the runs of its tests.
    fn progress(&self) -> Status {
        let start = &self.outcomes.start;
        match start.made_all_trials() {
            true => Status { done: start.ran, total: start.planned, failed: start.failures, ..self.status },
            false => self.status,
        }
    }

    /// Gives the exit code, and how many failures were recorded.
    fn watch(&mut self, mut command: Command) -> Result<(u8, usize)> {
        let mut running = Running::start(&mut command).map_err(|cause| {
            error!("cannot run `{}`: {cause}; is it installed and on PATH?", command.get_program().display())
        })?;
        let mut failures = 0;
        loop {
            let code = self.supervisor.wait_a_little(&mut running, self.staging)?;
            failures += self.gather();
            self.listener.progressed(self.progress());
            if let Some(code) = code {
                return Ok((code, failures));
            }
        }
    }

    /// A script may report a failure by its exit code alone.
    fn explain_exit(&mut self, code: u8, trial: &Trial) -> Result<()> {
        self.staging.fail_undecided()?;
        if self.gather() == 0 && trial.seed.is_some() {
            let failure = Failure {
                run: trial.run,
                test: joined(self.words(), " "),
                place: None,
                reason: format!("it exited with {code}, and no comparison of arrays was seen to fail"),
                seed: None,
                is_crash: true,
            };
            self.outcomes.fail(failure, &self.trials);
        }
        Ok(())
    }

    fn warn_if_cut_short(&mut self, code: u8) {
        let start = &self.outcomes.start;
        if code > SIGNAL_CODES && start.made_all_trials() && start.ran < start.planned {
            let runs = format!("{} of {}", grouped(start.ran), counted(start.planned, "run"));
            self.outcomes
                .warnings
                .push(format!("signal {} ended the tests after {runs}", code - SIGNAL_CODES));
        }
    }

    /// Runs the command once. If the plan `is_offered`, it may make all the trials, and not just this one.
    fn start(&mut self, trial: &Trial, plan: &Plan, is_offered: bool) -> Result<()> {
        let mut command = self.command(trial, plan, is_offered);
        let mut output = if self.listener.shows_output() { None } else { Some(tempfile::tempfile()?) };
        if let Some(file) = &output {
            command.stdout(file.try_clone()?).stderr(file.try_clone()?);
        }
        self.outcomes.start = Start::default();
        self.outcomes.start.is_offered_plan = is_offered;
        let (code, failures) = self.watch(command)?;
        if !self.supervisor.is_stopped {
            if self.outcomes.start.has_given_up_repeating() {
                self.staging.clear();
                return self.start(trial, plan, false);
            }
            let is_explained = failures > 0 || self.outcomes.start.reports_failures();
            if code != 0 && !is_explained && !self.is_experimenting() {
                self.explain_exit(code, trial)?;
            }
            self.warn_if_cut_short(code);
        }
        self.staging.clear();

        if !self.is_experimenting() {
            self.starts += 1;
            self.exit_code = if self.exit_code == 0 { code } else { self.exit_code };
        }
        self.status.done += 1;
        self.status.failed += usize::from(code != 0);
        output.as_mut().map(Seek::rewind).transpose()?;
        self.listener.ended(Ended { status: self.progress(), passed: code == 0, output });
        Ok(())
    }

    /// Offers the command the whole plan. If it does not take it, it is started for each trial.
    fn carry_out(&mut self, plan: &Plan) -> Result<()> {
        let scratch = self.scratch.path();
        std::fs::write(scratch.join(PLAN_FILE), serde_json::to_vec(plan).map_err(Error::new)?)?;
        std::fs::write(scratch.join(TRIALS_FILE), self.outcomes.googletest.trials(plan))?;
        for (nth, trial) in plan.trials().iter().enumerate() {
            if self.supervisor.is_stopped {
                break;
            }
            let is_offered = nth == 0 && trial.seed.is_some();
            self.start(trial, plan, is_offered)?;
            if self.outcomes.start.made_all_trials() {
                break;
            }
        }
        Ok(())
    }

    fn run_as_asked(&mut self) -> Result<()> {
        let seeds: Vec<_> = match self.request.seeds {
            Some(seeds) => seeds.range().map(Some).collect(),
            None => vec![None],
        };
        self.status = Status { total: seeds.len() * self.request.repeat as usize, ..Status::default() };
        for _ in 0..self.request.repeat {
            let others = seeds.iter().map(|&seed| self.trials.add(seed, Purpose::Ordinary, 0)).collect();
            self.carry_out(&Plan { others, ..Plan::default() })?;
        }
        Ok(())
    }

    fn experiment(&mut self) -> Result<()> {
        let Some(seeds) = self.request.seeds.filter(|_| self.request.experiments) else { return Ok(()) };
        let plan = experiments::plan(&mut self.assertions.all, seeds, &mut self.trials);
        self.status = Status { stage: Stage::Experiments, total: plan.trials().len(), ..Status::default() };
        self.carry_out(&plan)
    }

    /// No other capture may count or number its folders meanwhile.
    fn save(&mut self, commit: Option<String>, started: SystemTime) -> Result<Summary> {
        let _turn = self.staging.take_turn()?;
        size_cap::fit(
            &mut self.assertions.all,
            self.request.cap.saturating_sub(bytes_under(&self.request.out)),
        );
        let root = self
            .outcomes
            .root
            .as_ref()
            .map_or(".".into(), |root| provenance::relative_to_current_folder(Path::new(root)));
        let invocation = Invocation {
            command: self.words(),
            exit_code: self.exit_code,
            interrupted: self.supervisor.is_stopped,
            experiments: self.request.experiments,
            seed: self.request.seeds.map(|seeds| seeds.first.into()),
            seeds: self.request.seeds.map(|seeds| seeds.count),
            commit,
            root: root.display().to_string(),
            tests: self.outcomes.test_count(),
            platform: provenance::with_machine(self.outcomes.platform.clone()),
            failed: self.outcomes.failed_tests(self.starts),
            functions: self.outcomes.shared_functions(),
        };
        let saver =
            Saver { request: self.request, outcomes: &self.outcomes, sources: Sources::new(root, started) };
        Ok(saver.save(&self.assertions.all, invocation))
    }
}

fn run_in(staging: &mut Staging, request: &Request, listener: &mut dyn Listener) -> Result<Summary> {
    let started = SystemTime::now();
    let commit = provenance::commit();
    let mut session = Session {
        request,
        listener,
        // From here to the end, a signal waits for the captures to be saved.
        supervisor: Supervisor::new()?,
        scratch: tempfile::tempdir()?,
        staging,
        room: request.cap.saturating_sub(bytes_under(&request.out)),
        trials: Trials::default(),
        outcomes: Outcomes::default(),
        assertions: Assertions::new(request.keeps_only_worst()),
        status: Status::default(),
        starts: 0,
        exit_code: 0,
    };
    hook::write_into(session.scratch.path())?;
    session.run_as_asked()?;
    session.experiment()?;
    // The tests' outcome stands, whatever becomes of their captures.
    Ok(session.save(commit, started).unwrap_or_else(|error| Summary {
        has_hook_run: true,
        invocation: Invocation { exit_code: session.exit_code, ..Invocation::default() },
        warnings: vec![format!("the captures could not be saved: {error}")],
        ..Summary::default()
    }))
}

pub(crate) fn run(request: &Request, listener: &mut dyn Listener) -> Result<Summary> {
    let out = &request.out;
    let is_new = !out.exists();
    let mut staging = Staging::create(out)
        .map_err(|error| Error::io(out, error).about("cannot save captures; give another --out"))?;
    let summary = run_in(&mut staging, request, listener);
    // What cannot be removed now is removed by the next capture.
    _ = staging.remove();
    if is_new {
        // This fails, as it should, unless the folder is still empty.
        _ = std::fs::remove_dir(out);
    }
    summary
}
