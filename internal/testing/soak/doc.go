// Package soak tests the provider under edits and faults. It has only tests.
//
//   - TestEnumeration gives each of the stories a kill, a denial and a lost reply at every call of one run, and then a revert,
//     a new edit or a destroy. -soak.every=1 runs all cases, and -soak.story and -soak.case pick some.
//   - TestSequences draws long random sequences.
//   - The others each play one short story.
//
// The invariants are stated on the simulator's history, and read none of the provider's tags.
//
// The tests drive the provider over the plugin protocol, in process and on a fake
// clock, with a small model of Terraform core on one side and the simulator on
// the other. A failure prints the shortest case or sequence that was found, with
// its steps and API calls. The provider's jitter and generated names are not
// seeded, so a seed fixes the sequence but not the exact timing of its calls.
package soak
