// Package releasetest checks that the provider installs as users get it: from
// a signed release in a registry, and from `make install`. Its tests run only
// under `make release-test`.
package releasetest
