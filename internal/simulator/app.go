package simulator

import (
	"cmp"
	"slices"
	"strings"
)

// liveApp are the statuses in which an app keeps its profile, space and domain from being deleted.
var liveApp = []string{statusPending, statusInService, statusDeleting}

func appName(in doc) string {
	owner := cmp.Or(in.str("UserProfileName"), in.str("SpaceName"))
	return strings.Join([]string{in.str("DomainId"), owner, in.str("AppType"), in.str("AppName")}, "/")
}

func (r *Region) hasApps(owner doc, statuses ...string) bool {
	return slices.ContainsFunc(matching(r.apps, owner), func(a *studioObject) bool { return slices.Contains(statuses, a.status) })
}

// findAppOwner returns the profile or the space that a call names.
func (r *Region) findAppOwner(in doc) (*studioObject, error) {
	switch {
	case in.has("UserProfileName") == in.has("SpaceName"):
		return nil, invalid("Specify either UserProfileName or SpaceName.")
	case in.has("SpaceName"):
		return r.spaces.find(spaceName(in))
	}
	return r.profiles.find(profileName(in))
}

func (r *Region) createApp(q *request) (doc, error) {
	name := appName(q.in)
	if _, err := r.findOpenDomain(q.in, kindApp, name); err != nil {
		return nil, err
	}
	owner, err := r.findAppOwner(q.in)
	if err != nil {
		return nil, err
	}
	if owner.status != statusInService {
		return nil, invalid("Unable to create App [%s] because [%s] is not in InService.", r.arn(kindApp, name), owner.arn)
	}
	if old, ok := r.apps.get(name); ok && slices.Contains(liveApp, old.status) {
		return nil, inUse("App [%s] already exists.", old.arn)
	}
	failure := ""
	if strings.Contains(q.in.sub("ResourceSpec").str("SageMakerImageArn"), wordBroken) {
		failure = "The app's container did not start."
	}
	body := r.accept(q.in).with(doc{"AppArn": r.arn(kindApp, name)})
	beginCreate(r.apps, name, body, q.in, failure)
	return body.pick("AppArn"), nil
}

// deleteApp leaves the app visible as Deleted.
func (r *Region) deleteApp(q *request) (doc, error) {
	a, err := r.apps.find(appName(q.in))
	switch {
	case err != nil:
		return nil, err
	case !a.is(q.in.pick("UserProfileName", "SpaceName")):
		return nil, r.notFound(kindApp, a.name)
	case a.status == statusDeleted:
		return nil, invalid("App [%s] has already been deleted.", a.arn)
	case a.status == statusFailed:
		return nil, invalid("App [%s] previously failed and was automatically deleted.", a.arn)
	}
	if err := a.checkSettled("delete", "App"); err != nil {
		return nil, err
	}
	beginDelete(r.apps, a, func() {
		a.status = statusDeleted
		delete(r.tags, strings.ToLower(a.arn))
	})
	return doc{}, nil
}

func (r *Region) describeApp(q *request) (doc, error) { return r.apps.describe(appName(q.in), q.stale) }

func (r *Region) listApps(q *request) (doc, error) {
	if q.in.has("UserProfileNameEquals") && q.in.has("SpaceNameEquals") {
		return nil, invalid("UserProfileNameEquals and SpaceNameEquals cannot be used together.")
	}
	want := doc{"DomainId": q.Name, "UserProfileName": q.in.str("UserProfileNameEquals"), "SpaceName": q.in.str("SpaceNameEquals")}
	return r.apps.list(q.in, listing[*studioObject]{
		member: "Apps", order: "Ascending",
		fields: []string{"DomainId", "UserProfileName", "SpaceName", "AppType", "AppName", "ResourceSpec", "Status", "CreationTime"},
		keep:   func(a *studioObject) bool { return a.is(want) },
	})
}
