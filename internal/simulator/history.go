package simulator

import (
	"slices"
	"time"
)

// The kinds of Object that have no SageMaker ARN.
const (
	kindAlarm  = "alarm"
	kindTarget = "scalable-target"
)

// Object is one incarnation of a name, from its creation to its deletion.
type Object struct {
	// ID counts from 1 in the order of creation.
	ID int
	// Kind and Name are as Region.Tags takes them.
	Kind, Name string
	// Creator and Deleter are access keys. Deleter is empty if AWS removed the object by itself.
	Creator, Deleter string
	// Deleted is zero while the object lives. For a deletion that takes time, it is when that began.
	Created, Deleted time.Time
	// Content is the same for two models, or two configurations, that differ only in name and tags.
	Content string
	// Image is that of a model's first container.
	Image string
	// Models are the names that a configuration holds.
	Models []string
}

// Lives reports whether the object exists and is not being deleted.
func (o Object) Lives() bool { return o.Deleted.IsZero() }

// Launch is one set of instances or copies that an endpoint or an inference component has started.
type Launch struct {
	// Fleet is the ID of the endpoint or component.
	Fleet int
	// Sources are the IDs of the configuration and the models that it was started from.
	Sources []int
	// Images stand for what each variant's first container has pulled.
	Images []string
	// Fails says that one of its models fails every request, because of its image, its artifact or a variable.
	Fails bool
	// Promoted is when it got all the traffic, and zero if it never has. Ended is zero while it starts or serves.
	Started, Promoted, Ended time.Time
}

// Serves reports whether the launch has its fleet's traffic now.
func (l Launch) Serves() bool { return !l.Promoted.IsZero() && l.Ended.IsZero() }

// History is what really happened in a region, which no API tells.
type History struct {
	// Objects are in the order of their IDs, and Launches in that of their starts.
	Objects  []Object
	Launches []Launch
}

// History returns every object that the region has held, and all that its fleets have run.
func (r *Region) History() History {
	defer r.enter()()
	return History{slices.Clone(r.history.Objects), slices.Clone(r.history.Launches)}
}

// Object returns the object with an ID.
func (h History) Object(id int) Object { return h.Objects[id-1] }

// Living returns the object that has a name now, and whether there is one.
func (h History) Living(kind, name string) (Object, bool) {
	i := slices.IndexFunc(h.Objects, func(o Object) bool { return o.Lives() && o.Kind == kind && o.Name == name })
	if i < 0 {
		return Object{}, false
	}
	return h.Objects[i], true
}

// recorder writes a region's History.
type recorder struct {
	History
	clock *schedule
	// caller is the access key of the call that is being carried out, if any.
	caller string
	// launchesOf holds the indexes in Launches by fleet.
	launchesOf map[int][]int
}

// now is when the present event took place, which for the end of a transition may be a while ago.
func (h *recorder) now() time.Time {
	if running := h.clock.running; !running.IsZero() {
		return running
	}
	return time.Now()
}

// created returns the ID of the new object.
func (h *recorder) created(kind, name string) int {
	id := len(h.Objects) + 1
	h.Objects = append(h.Objects, Object{ID: id, Kind: kind, Name: name, Creator: h.caller, Created: h.now()})
	return id
}

// defined notes what a new model or configuration holds.
func (h *recorder) defined(id int, body doc) {
	o := &h.Objects[id-1]
	o.Content = digest(string(encodeJSON(body.without("ModelName", "ModelArn", "EndpointConfigName", "EndpointConfigArn"))))
	if containers := containersOf(body); len(containers) > 0 {
		o.Image = containers[0].str("Image")
	}
	for _, v := range variantsOf(body) {
		o.Models = append(o.Models, modelsOf(v)...)
	}
}

// deleted keeps the first word of a deletion, which is that of the call that began it.
func (h *recorder) deleted(id int) {
	if o := &h.Objects[id-1]; o.Lives() {
		o.Deleter, o.Deleted = h.caller, h.now()
		h.stopped(id)
	}
}

// launched takes 0 for the configuration of a component.
func (h *recorder) launched(fleet, config int, workloads ...workload) {
	l := Launch{Fleet: fleet, Sources: []int{config}, Started: h.now()}
	for _, w := range workloads {
		l.Sources = append(l.Sources, w.modelID)
		l.Fails = l.Fails || w.failsEveryRequest()
		if image := w.first().image; image != "" {
			l.Images = append(l.Images, image)
		}
	}
	l.Sources = slices.DeleteFunc(l.Sources, func(id int) bool { return id == 0 })
	h.launchesOf[fleet] = append(h.launchesOf[fleet], len(h.Launches))
	h.Launches = append(h.Launches, l)
}

// promoted gives a fleet's traffic to the launch that was starting.
func (h *recorder) promoted(fleet int) {
	h.end(fleet, Launch.Serves)
	for _, i := range h.launchesOf[fleet] {
		if l := &h.Launches[i]; l.Ended.IsZero() {
			l.Promoted = h.now()
		}
	}
}

// abandoned ends the launch that was starting.
func (h *recorder) abandoned(fleet int) { h.end(fleet, func(l Launch) bool { return !l.Serves() }) }

// stopped ends all that a fleet runs.
func (h *recorder) stopped(fleet int) { h.end(fleet, func(Launch) bool { return true }) }

func (h *recorder) end(fleet int, ends func(Launch) bool) {
	for _, i := range h.launchesOf[fleet] {
		if l := &h.Launches[i]; l.Ended.IsZero() && ends(*l) {
			l.Ended = h.now()
		}
	}
}
