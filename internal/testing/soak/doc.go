// Package soak tests the provider under random sequences of edits and faults. It
// has only tests.
//
// They drive the provider over the plugin protocol, in process and on a fake
// clock, with a small model of Terraform core on one side and the simulator on
// the other. A failure prints the shortest sequence that rapid could find, with
// every step and API call. The provider's jitter and generated names are not
// seeded, so a seed fixes the sequence but not the exact timing of its calls.
package soak
