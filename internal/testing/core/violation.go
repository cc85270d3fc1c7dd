package core

import "fmt"

// Violation is a broken invariant. It is thrown, to end a test from any depth.
type Violation struct{ Invariant, Detail string }

// Violated throws one.
func Violated(invariant, format string, args ...any) {
	panic(&Violation{invariant, fmt.Sprintf(format, args...)})
}

func must[T any](v T, err error) T {
	if err != nil {
		Violated("the test's own step failed", "%v", err)
	}
	return v
}
