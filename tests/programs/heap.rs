// Leaks 100 vectors of 5,000 bytes from one function.
#[inline(never)]
fn leak() {
    for _ in 0..100 {
        let mut bytes = Vec::<u8>::new();
        bytes.reserve_exact(5000);
        std::mem::forget(std::hint::black_box(bytes));
    }
}

fn main() {
    leak();
}
