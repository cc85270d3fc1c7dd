package simulator

// reservation is reserved capacity, such as that of a training plan.
type reservation struct {
	total int
	// used counts the instances that each endpoint has in it.
	used map[*endpoint]int
}

// Reserve sets the size of a capacity reservation, for the fleets that start from now on. Any other has no limit.
func (r *Region) Reserve(arn string, instances int) {
	defer r.enter()()
	r.reservations[arn] = &reservation{total: instances, used: map[*endpoint]int{}}
}

func (res *reservation) available() int {
	n := res.total
	for _, used := range res.used {
		n -= used
	}
	return max(n, 0)
}

// reserved counts what the fleets run or are about to run, by reservation.
func reserved(fleets ...*fleet) map[*reservation]int {
	counts := map[*reservation]int{}
	for _, f := range fleets {
		for _, v := range f.all() {
			counts[v.reservation] += max(v.current.count, v.desired.count)
		}
	}
	return counts
}

func checkReservations(more map[*reservation]int) error {
	for res, n := range more {
		if res != nil && n > res.available() {
			return invalid("The request needs %d instances of a capacity reservation that has %d left.", n, res.available())
		}
	}
	return nil
}

// reservationSummary is the part of a variant's description that is about its reservation.
func (v *variant) reservationSummary(e *endpoint) doc {
	res := v.reservation
	if res == nil {
		return v.spec.pick("CapacityReservationConfig")
	}
	return doc{"CapacityReservationConfig": v.spec.sub("CapacityReservationConfig").with(doc{
		"TotalInstanceCount": res.total, "AvailableInstanceCount": res.available(), "UsedByCurrentEndpoint": res.used[e],
	})}
}
