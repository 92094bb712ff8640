// As handoffs.c, through one of Rust's channels.
use std::{hint::black_box, sync::mpsc, thread, time::Duration};

const ITEMS: u32 = 20;

#[inline(never)]
fn slow_step() {
    thread::sleep(Duration::from_millis(25));
    black_box(());
}

#[inline(never)]
fn other_step() {
    thread::sleep(Duration::from_millis(15));
    black_box(());
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for item in 0..ITEMS {
            slow_step();
            sender.send(item).unwrap();
        }
    });
    for _ in receiver {
        other_step();
    }
}
