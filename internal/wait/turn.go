package wait

import "sync"

// Turn is a lock that may be held across a wait. Unlike with a mutex, those who queue
// for it count as blocked on a test's fake clock. The zero value is ready.
type Turn struct {
	once  sync.Once
	taken chan struct{}
}

// Take waits for the turn, and returns the function that ends it.
func (t *Turn) Take() (end func()) {
	t.once.Do(func() { t.taken = make(chan struct{}, 1) })
	t.taken <- struct{}{}
	return func() { <-t.taken }
}
