fn main() {
    let mut words: Vec<String> = std::env::args().collect();
    words.sort();
    println!("{}", words.iter().map(String::len).sum::<usize>());
}
