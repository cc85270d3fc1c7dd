package simulator

import (
	"maps"
	"slices"
)

// StudioView is a domain or a user profile.
type StudioView struct {
	// Name is the object's own name.
	Name, Status, FailureReason string
	// Volume is the ID of a domain's home EFS volume.
	Volume string
	// HomeUID is a profile's POSIX user. A profile that was replaced has another.
	HomeUID string
	// JSON is what Describe returns, for looking at settings.
	JSON []byte
}

// VolumeView is a home EFS volume that exists.
type VolumeView struct {
	ID, DomainID string
	// Retained is set once the domain is gone.
	Retained bool
}

// Domains returns the IDs of the domains, sorted.
func (r *Region) Domains() []string {
	defer r.enter()()
	return r.domains.names()
}

// Profiles returns the user profiles as "<domain ID>/<name>", sorted.
func (r *Region) Profiles() []string {
	defer r.enter()()
	return r.profiles.names()
}

// Spaces returns the spaces as "<domain ID>/<name>", sorted.
func (r *Region) Spaces() []string {
	defer r.enter()()
	return r.spaces.names()
}

// Apps returns the apps that are Pending, InService or Deleting as
// "<domain ID>/<profile or space>/<type>/<name>", sorted.
func (r *Region) Apps() []string {
	defer r.enter()()
	return slices.DeleteFunc(r.apps.names(), func(name string) bool {
		return !slices.Contains(liveApp, mustFind(r.apps, name).status)
	})
}

// Domain returns a domain, and whether it exists.
func (r *Region) Domain(id string) (StudioView, bool) {
	return r.studioView(r.domains, id, "DomainName")
}

// Profile returns a user profile, and whether it exists.
func (r *Region) Profile(domainID, name string) (StudioView, bool) {
	return r.studioView(r.profiles, domainID+"/"+name, "UserProfileName")
}

func (r *Region) studioView(t *table[*studioObject], name, nameMember string) (StudioView, bool) {
	defer r.enter()()
	o, ok := t.get(name)
	if !ok {
		return StudioView{}, false
	}
	return StudioView{
		Name: o.body.str(nameMember), Status: o.status, FailureReason: o.reason,
		Volume: o.body.str("HomeEfsFileSystemId"), HomeUID: o.body.str("HomeEfsFileSystemUid"),
		JSON: encodeJSON(o.describe(r.quirks)),
	}, true
}

// Volumes returns the home EFS volumes that exist, retained ones included, sorted by ID.
func (r *Region) Volumes() []VolumeView {
	defer r.enter()()
	var views []VolumeView
	for _, id := range slices.Sorted(maps.Keys(r.volumes)) {
		views = append(views, VolumeView{ID: id, DomainID: r.volumes[id], Retained: !r.domains.has(r.volumes[id])})
	}
	return views
}
