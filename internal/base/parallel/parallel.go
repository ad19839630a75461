// Package parallel runs one stage of a pipeline on all cores without changing
// the order of its results.
//
// Each value that is put in gets a channel for its result, and those channels wait in a queue. Workers fill them
// in any order, and one consumer empties them in the queue's. The queue is short, which bounds the memory and
// makes a quick producer wait.
package parallel

import (
	"runtime"
	"sync"
)

// maxWorkers bounds the memory in flight on machines with many cores.
const maxWorkers = 12

// queued is how many values may wait, so that no core idles while another stage has its turn.
const queued = 6

// Stage applies a function to each value that is put in, concurrently, and
// hands the results to a consumer in the order of their arrival.
type Stage[In, Out any] struct {
	jobs    chan job[In, Out]
	results chan chan Out
	failed  chan struct{}
	err     error
	running sync.WaitGroup
}

type job[In, Out any] struct {
	input  In
	result chan Out
}

// Start begins a stage. consume runs on one goroutine; its first error ends the stage.
func Start[In, Out any](work func(In) Out, consume func(Out) error) *Stage[In, Out] {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	s := &Stage[In, Out]{
		jobs:    make(chan job[In, Out], workers+queued),
		results: make(chan chan Out, workers+queued),
		failed:  make(chan struct{}),
	}
	for range workers {
		s.running.Go(func() {
			for j := range s.jobs {
				j.result <- work(j.input)
			}
		})
	}
	s.running.Go(func() {
		for result := range s.results {
			s.err = consume(<-result)
			if s.err != nil {
				close(s.failed)
				return
			}
		}
	})
	return s
}

// Put adds a value, waiting while the stage is full. It returns the consumer's error, if any.
func (s *Stage[In, Out]) Put(input In) error {
	result := make(chan Out, 1)
	select {
	case <-s.failed:
		return s.err
	case s.results <- result:
		s.jobs <- job[In, Out]{input, result}
		return nil
	}
}

// Close waits until every result is consumed and returns the consumer's error, if any.
func (s *Stage[In, Out]) Close() error {
	close(s.jobs)
	close(s.results)
	s.running.Wait()
	return s.err
}

// Map applies a function to a few values at once, and returns the results in their order.
func Map[In, Out any](inputs []In, work func(In) Out) []Out {
	results := make([]Out, len(inputs))
	var running sync.WaitGroup
	for i, input := range inputs {
		running.Go(func() { results[i] = work(input) })
	}
	running.Wait()
	return results
}
