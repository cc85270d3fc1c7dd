package simulator

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// hardware is what one instance has. It is estimated from the type's name, which is close enough to
// tell a component that cannot fit from one that can.
type hardware struct{ cores, memoryMB, accelerators float64 }

func hardwareOf(instanceType string) hardware {
	family, size, _ := strings.Cut(strings.TrimPrefix(instanceType, "ml."), ".")
	cores := 2.0
	if multiple, ok := strings.CutSuffix(size, "xlarge"); ok {
		n, _ := strconv.Atoi(multiple) // A plain "xlarge" has no number.
		cores = 4 * float64(max(n, 1))
	}
	gbPerCore, accelerators := 4.0, 0.0
	switch {
	case strings.HasPrefix(family, "c"):
		gbPerCore = 2
	case strings.HasPrefix(family, "r"):
		gbPerCore = 8
	case strings.HasPrefix(family, "g"):
		gbPerCore, accelerators = 8, cmp.Or(map[string]float64{"12xlarge": 4, "24xlarge": 4, "48xlarge": 8}[size], 1)
	case strings.HasPrefix(family, "p"), strings.HasPrefix(family, "inf"), strings.HasPrefix(family, "trn"):
		gbPerCore, accelerators = 12, max(1, min(16, cores/8))
	}
	return hardware{cores, cores * gbPerCore * 1024, accelerators}
}

var localStorage = regexp.MustCompile(`^ml\.([^.]*d|g5|g6|p5|trn1)`)

// hasLocalStorage reports whether an instance type comes with NVMe disks in place of a volume.
func hasLocalStorage(instanceType string) bool { return localStorage.MatchString(instanceType) }

// instanceTypesOf returns all the types that a variant may run on, sorted.
func instanceTypesOf(variant doc) []string {
	types := []string{instanceTypeOf(variant)}
	for _, pool := range variant.docs("InstancePools") {
		types = append(types, pool.str("InstanceType"))
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// instanceTypeOf returns a variant's instance type, which for pools is the preferred one.
func instanceTypeOf(variant doc) string {
	pools := variant.docs("InstancePools")
	if len(pools) == 0 {
		return variant.str("InstanceType")
	}
	return slices.MinFunc(pools, func(a, b doc) int { return cmp.Compare(a.num("Priority"), b.num("Priority")) }).str("InstanceType")
}

// instances counts what the fleets run or are about to run, by type.
func instances(fleets ...*fleet) map[string]int {
	counts := map[string]int{}
	for _, f := range fleets {
		for _, v := range f.all() {
			counts[v.instanceType] += max(v.current.count, v.desired.count)
		}
	}
	return counts
}

// recount brings the region's usage in line with an endpoint's fleets.
func (r *Region) recount(e *endpoint) {
	for instanceType, n := range e.charged {
		r.usage[instanceType] -= n
		r.usage[AllTypes] -= n
	}
	e.charged = instances(e.serving, e.pending)
	for instanceType, n := range e.charged {
		r.usage[instanceType] += n
		r.usage[AllTypes] += n
	}
	for _, res := range r.reservations {
		res.used[e] = reserved(e.serving, e.pending)[res]
	}
}

func (r *Region) checkQuota(more map[string]int) error {
	total := 0
	for _, n := range more {
		total += n
	}
	more[AllTypes] = total
	for _, instanceType := range slices.Sorted(maps.Keys(more)) {
		if err := r.checkLimit(instanceType, r.usage[instanceType], more[instanceType]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Region) checkEndpointSize(size int) error { return r.checkLimit(PerEndpoint, 0, size) }

func (r *Region) checkConcurrencyQuota(more int) error {
	if _, limited := r.quotas[ServerlessConcurrency]; !limited {
		return nil
	}
	used := 0
	for _, e := range r.endpoints.objects {
		used += max(e.serving.concurrency(), e.pending.concurrency())
	}
	return r.checkLimit(ServerlessConcurrency, used, more)
}

func (r *Region) checkLimit(key string, used, delta int) error {
	if quota, limited := r.quotas[key]; limited && delta > 0 && used+delta > quota {
		return badRequest("ResourceLimitExceeded", "The account-level service limit '%s' is %d Instances, "+
			"with current utilization of %d Instances and a request delta of %d Instances. "+
			"Please use AWS Service Quotas to request an increase for this quota. "+
			"If AWS Service Quotas is not available, contact AWS support to request an increase for this quota.",
			quotaName(key), quota, used, delta)
	}
	return nil
}
