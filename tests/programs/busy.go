// Runs goroutines whose small stacks grow and move, recovers from faults, and starts a child.
package main

import (
	"fmt"
	"os/exec"
	_ "os/user" // Links with libc, unless CGO_ENABLED=0.
)

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func work(results chan int, missing *int) {
	sum := fib(30)
	defer func() {
		recover()
		results <- sum
	}()
	sum += *missing
}

func main() {
	results, sum := make(chan int), 0
	for i := 0; i < 50; i++ {
		go work(results, nil)
	}
	for i := 0; i < 50; i++ {
		sum += <-results
	}
	out, err := exec.Command("echo", "child").Output()
	fmt.Println(sum, string(out), err)
}
