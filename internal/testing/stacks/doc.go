// Package stacks has the configurations that the CLI tests of several resources share, and the
// assertions that go with them. The configurations use fixed addresses and names, such as the endpoint "live".
package stacks
