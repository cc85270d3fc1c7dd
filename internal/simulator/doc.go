// Package simulator is a stateful local stand-in for Amazon SageMaker.
package simulator
