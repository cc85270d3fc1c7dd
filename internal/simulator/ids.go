package simulator

import (
	"crypto/rand"
	"encoding/hex"
	"strings"
)

func newHex(length int) string {
	raw := make([]byte, (length+1)/2)
	_, _ = rand.Read(raw) // It is documented never to fail.
	return hex.EncodeToString(raw)[:length]
}

func newUUID() string {
	h := newHex(32)
	return strings.Join([]string{h[:8], h[8:12], h[12:16], h[16:20], h[20:]}, "-")
}

func partitionOf(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

func (r *Region) serviceARN(service, resource string) string {
	return "arn:" + partitionOf(r.name) + ":" + service + ":" + r.name + ":" + Account + ":" + resource
}

func (r *Region) arn(kind, name string) string {
	if r.quirks.LowerCaseARNs {
		name = strings.ToLower(name)
	}
	arn := r.serviceARN(sageMakerName, kind+"/"+name)
	if owner := r.sim.options.RegistryAccount; owner != "" && (kind == kindGroup || kind == kindPackage) {
		return strings.Replace(arn, Account, owner, 1)
	}
	return arn
}
