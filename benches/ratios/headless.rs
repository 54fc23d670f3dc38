//! The subcommands, each timed in turn with its unit.

use std::process::Command;

use super::{Bench, CLOSEUP, ROUNDS, median, peak_memory, print_row};

pub const F32: &str = "f32-e.npy f32-a.npy";
const FAILING: &str = "--atol 0 --rtol 0";

impl Bench {
    /// `unit` is `cat`, or closeup's arguments, with `FILES` for the f32 pair.
    fn row(
        &self,
        name: &str,
        (subcommand, files, flags): (&str, &str, &str),
        unit: (&str, &str),
        target: Option<f64>,
    ) {
        self.prepare(files);
        let arguments = format!("{subcommand} {files} {flags}");
        let arguments = arguments.trim_end();
        let time_unit = || {
            if unit.0 == "cat" { self.cat(files) } else { self.time(CLOSEUP, &unit.1.replace("FILES", F32)) }
        };
        let (mut child, mut memory) = (self.command(CLOSEUP, arguments).spawn().unwrap(), None);
        while child.try_wait().unwrap().is_none() {
            memory = peak_memory(child.id()).or(memory);
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let (units, times) = (0..ROUNDS).map(|_| (time_unit(), self.time(CLOSEUP, arguments))).unzip();
        let time = median(times);
        print_row(name, time, time / median(units), unit.0, target, memory);
    }
}

pub fn check(bench: &Bench) {
    bench.row("`check`, f32, passing", ("check", F32, ""), ("cat", ""), Some(1.25));
    bench.row("`check`, f32, failing everywhere", ("check", F32, FAILING), ("cat", ""), Some(1.25));
}

pub fn dtypes_and_layouts(bench: &Bench) {
    for dtype in ["f16", "bf16", "u8", "bool"] {
        let files = format!("{dtype}-e.npy {dtype}-a.npy");
        bench.row(&format!("`check`, {dtype}"), ("check", &files, ""), ("cat", ""), Some(2.5));
    }
    bench.row(
        "`check`, Fortran against C order",
        ("check", "f32-e.npy f32-f.npy", ""),
        ("cat", ""),
        Some(5.0),
    );
}

pub fn rules(bench: &Bench) {
    for rule in ["numpy", "torch", "nnapi", "kleidiai", "polygraphy", "nnfw", "ulp"] {
        let flags = format!("--rule {rule}");
        bench.row(
            &format!("`check {flags}`"),
            ("check", F32, &flags),
            ("standard", "check FILES"),
            Some(2.0),
        );
    }
}

pub fn containers(bench: &Bench) {
    for ending in ["npz", "safetensors"] {
        let files = F32.replace("npy", ending);
        bench.row(&format!("`check`, .{ending}"), ("check", &files, ""), (".npy", "check FILES"), Some(1.25));
    }
}

pub fn analyses(bench: &Bench) {
    for (subcommand, target) in [("tune", 5.0), ("explain", 10.0)] {
        for (case, flags) in
            [("passing", ""), ("failing everywhere", FAILING), ("with a budget of 1%", "--atol 0 --ratio 1%")]
        {
            let flags = if subcommand == "tune" { flags.trim_end_matches(" --rtol 0") } else { flags };
            bench.row(
                &format!("`{subcommand}`, {case}"),
                (subcommand, F32, flags),
                ("check", "check FILES"),
                Some(target),
            );
        }
    }
}

/// The interpreter is `$PYTHON`, or `python3`. Loading is timed, and importing is not.
pub fn python(bench: &Bench) {
    bench.prepare(F32);
    let calls = [
        ("np.isclose", "", "np.isclose(a, e, rtol=1.3e-6, atol=1e-5).all()"),
        (
            "np.testing.assert_allclose",
            ", numpy.testing",
            "np.testing.assert_allclose(a, e, rtol=1.3e-6, atol=1e-5)",
        ),
        (
            "torch.testing.assert_close",
            ", torch",
            "torch.testing.assert_close(torch.from_numpy(a), torch.from_numpy(e))",
        ),
    ];
    for (name, imports, call) in calls {
        let script = format!(
            "import time, numpy as np{imports}\nstart = time.perf_counter()\n\
             e, a = np.load('f32-e.npy'), np.load('f32-a.npy')\n{call}\nprint(time.perf_counter() - start)"
        );
        let run = || {
            let mut python = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
            let output = python.args(["-c", &script]).current_dir(&bench.folder).output().ok()?;
            Some((bench.cat(F32), String::from_utf8(output.stdout).ok()?.trim().parse::<f64>().ok()?))
        };
        match (0..3)
            .map(|_| run())
            .collect::<Option<(Vec<_>, Vec<_>)>>()
            .map(|(units, times)| (median(units), median(times)))
        {
            Some((unit, time)) => {
                print_row(&format!("`{name}`, passing"), time, time / unit, "cat", None, None)
            }
            None => println!("| `{name}` | not installed | | | |"),
        }
    }
}
