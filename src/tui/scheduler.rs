//! Runs one scan at a time, off the screen's thread: the first question that has no answer yet.

use std::sync::mpsc::Sender;
use std::sync::{Arc, OnceLock};

use super::events::Message;
use crate::error::{Error, Result};
use crate::progress::Progress;

/// Everything that an answer depends on. Equal questions have equal answers.
pub(super) trait Question: Clone + PartialEq + Send + 'static {
    type Answer: Send + Sync + 'static;

    fn answer(&self, progress: &Progress) -> Result<Self::Answer>;
}

/// Shared data that is equal only to itself.
pub(super) struct Same<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

pub(super) struct Scheduler {
    outbox: Sender<Message>,
    running: Option<Arc<Progress>>,
    /// Whether a question in this round has had its turn.
    claimed: bool,
    /// The first failure among this round's questions.
    pub failure: Option<Error>,
}

impl Scheduler {
    pub fn new(outbox: Sender<Message>) -> Self {
        Self { outbox, running: None, claimed: false, failure: None }
    }

    pub fn start_round(&mut self) {
        self.claimed = false;
        self.failure = None;
    }

    /// Cancels the running scan if nothing in this round asked for one.
    pub fn end_round(&mut self) {
        if let Some(progress) = self.running.take_if(|_| !self.claimed) {
            progress.cancel();
        }
    }

    /// Cancels the running scan, and starts `work`. Each has its own thread, so that a cancelled one never
    /// delays the next.
    fn replace(&mut self, work: Box<dyn FnOnce(&Progress) + Send>) -> Arc<Progress> {
        let progress = Arc::<Progress>::default();
        if let Some(older) = self.running.replace(progress.clone()) {
            older.cancel();
        }
        let own = progress.clone();
        let outbox = self.outbox.clone();
        std::thread::spawn(move || {
            work(&own);
            _ = outbox.send(Message::Answered);
        });
        progress
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }

    /// The elements that the running scan has passed.
    pub fn scanned(&self) -> u64 {
        self.running.as_ref().map_or(0, |progress| progress.scanned())
    }
}

struct Job<Q: Question> {
    question: Q,
    progress: Arc<Progress>,
    outcome: Arc<OnceLock<Result<Arc<Q::Answer>>>>,
}

/// The latest answer to one kind of question.
pub(super) struct Slot<Q: Question> {
    settled: Option<(Q, Result<Arc<Q::Answer>>)>,
    job: Option<Job<Q>>,
    is_current: bool,
}

impl<Q: Question> Default for Slot<Q> {
    fn default() -> Self {
        Self { settled: None, job: None, is_current: false }
    }
}

impl<Q: Question> Slot<Q> {
    /// Returns the answer if it is in, and otherwise starts on it unless an earlier question has this round.
    ///
    /// With `None`, the question cannot be put yet or is not needed, and the answer goes stale.
    pub fn ask(&mut self, scheduler: &mut Scheduler, question: Option<Q>) -> Option<Arc<Q::Answer>> {
        self.collect_job();
        self.is_current = question.is_some() && self.question() == question.as_ref();
        if self.is_current {
            if let Some((_, Err(error))) = &self.settled {
                scheduler.failure.get_or_insert_with(|| error.clone());
            }
        } else if let Some(question) = question
            && !scheduler.claimed
        {
            scheduler.claimed = true;
            self.start(scheduler, question);
        }
        self.current().cloned()
    }

    /// Takes the outcome of a job that has ended. One that was cancelled leaves the earlier answer in place.
    fn collect_job(&mut self) {
        let has_ended = |job: &mut Job<Q>| job.outcome.get().is_some() || job.progress.check().is_err();
        let Some(job) = self.job.take_if(has_ended) else { return };
        if let Some(outcome) = job.outcome.get()
            && !outcome.as_ref().is_err_and(Error::is_cancelled)
        {
            self.settled = Some((job.question, outcome.clone()));
        }
    }

    fn start(&mut self, scheduler: &mut Scheduler, question: Q) {
        if self.job.as_ref().is_some_and(|job| job.question == question) {
            return;
        }
        let outcome = Arc::<OnceLock<_>>::default();
        let (asked, answered) = (question.clone(), outcome.clone());
        let progress = scheduler.replace(Box::new(move |progress| {
            _ = answered.set(progress.check().and_then(|()| asked.answer(progress)).map(Arc::new));
        }));
        self.job = Some(Job { question, progress, outcome });
    }

    /// The question that [`Self::latest`] answers.
    pub fn question(&self) -> Option<&Q> {
        self.settled.as_ref().map(|(question, _)| question)
    }

    /// The answer, which may be to an earlier question.
    pub fn latest(&self) -> Option<&Arc<Q::Answer>> {
        self.settled.as_ref()?.1.as_ref().ok()
    }

    pub fn current(&self) -> Option<&Arc<Q::Answer>> {
        self.latest().filter(|_| self.is_current)
    }

    pub fn is_stale(&self) -> bool {
        self.current().is_none()
    }
}
