// Calls one function 2000 times on each of two threads, and catches a panic.
#[inline(never)]
fn total_steps(first: u64) -> u64 {
    let mut steps = 0;
    for mut n in first..first + 200 {
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
    }
    steps
}

fn main() {
    let half = |from: u64| (from..from + 2000).map(|i| total_steps(i * 200 + 1)).sum::<u64>();
    let other = std::thread::spawn(move || half(2000));
    std::panic::set_hook(Box::new(|_| ())); // Printing a backtrace would take a third of the time.
    assert!(std::panic::catch_unwind(|| panic!("expected")).is_err());
    println!("{}", half(0) + other.join().unwrap());
}
