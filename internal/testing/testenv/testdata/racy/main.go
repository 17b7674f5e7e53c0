// This program has a data race. It prints a message after the race, and then waits to be stopped.
package main

import (
	_ "embed"
	"fmt"
	"sync"
	"time"

	// The test checks that the sources of an imported package are noticed.
	_ "github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

//go:embed message.txt
var message string

func main() {
	count := 0
	var writers sync.WaitGroup
	start := make(chan struct{})
	for range 2 {
		writers.Go(func() {
			<-start
			count++
			// Finishing would order this goroutine's write before the other's.
			time.Sleep(100 * time.Millisecond)
		})
	}
	close(start)
	writers.Wait()
	fmt.Print(message)
	time.Sleep(time.Hour)
}
