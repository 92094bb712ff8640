// rustc folds these two functions, and keeps neither a symbol nor a debug entry for the second.
use std::hint::black_box;

#[inline(never)]
fn sum_prices(numbers: &[u32]) -> u32 {
    numbers.iter().fold(0, |sum, n| sum ^ n.rotate_left(sum))
}

#[inline(never)]
fn sum_weights(numbers: &[u32]) -> u32 {
    numbers.iter().fold(0, |sum, n| sum ^ n.rotate_left(sum))
}

fn main() {
    let numbers = vec![1; 100];
    if std::env::args().count() > 5 {
        black_box(sum_prices(black_box(&numbers)));
    }
    for i in 0..5000 {
        black_box(sum_weights(black_box(&numbers[..i % 50])));
    }
}
