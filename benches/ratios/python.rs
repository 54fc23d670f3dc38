//! What people use today. The interpreter is `$PYTHON`, or `python3`. Loading is timed, and importing is not.

use std::process::Command;

use crate::bench::{Bench, F32, Measurement, median};
use crate::data::prepare;

/// Each call with the module that it needs.
const CALLS: [(&str, &str); 3] = [
    ("numpy", "np.isclose(a, e, rtol=1.3e-6, atol=1e-5).all()"),
    ("numpy.testing", "np.testing.assert_allclose(a, e, rtol=1.3e-6, atol=1e-5)"),
    ("torch", "torch.testing.assert_close(torch.from_numpy(a), torch.from_numpy(e))"),
];

fn time(bench: &Bench, module: &str, call: &str) -> Option<f64> {
    let script = format!(
        "import time, numpy as np, {module}\nstart = time.perf_counter()\n\
         e, a = np.load('f32-e.npy'), np.load('f32-a.npy')\n{call}\nprint(time.perf_counter() - start)"
    );
    let mut python = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
    let output = python.args(["-c", &script]).current_dir(&bench.folder).output().ok()?;
    String::from_utf8(output.stdout).ok()?.trim().parse().ok()
}

pub fn measure(bench: &Bench) {
    prepare(bench, F32);
    let unit_time = median((0..3).map(|_| bench.cat(F32)).collect());
    for (module, call) in CALLS {
        let name = &format!("`{}`, passing", call.split_once('(').unwrap().0);
        match time(bench, module, call) {
            Some(time) => {
                Measurement { name, time, unit_name: "cat", unit_time, target: None, memory: None }.print()
            }
            None => println!("| {name} | not installed | | | |"),
        }
    }
}
