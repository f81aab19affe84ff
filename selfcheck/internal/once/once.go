// Package once shares the result of a slow call.
package once

// Value is like sync.OnceValue, but its callers wait on a channel. Waiting on a
// mutex would stop the clock of testing/synctest, by which deadlines are tested.
// If f panics, the next caller tries it again.
func Value[T any](f func() T) func() T {
	turn := make(chan struct{}, 1)
	var result T
	done := false
	return func() T {
		turn <- struct{}{}
		defer func() { <-turn }()
		if !done {
			result, done = f(), true
		}
		return result
	}
}
