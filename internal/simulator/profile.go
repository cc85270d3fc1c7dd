package simulator

import "strconv"

// firstHomeUID is the POSIX user of a region's first profile.
const firstHomeUID = 200001

func profileName(in doc) string { return in.str("DomainId") + "/" + in.str("UserProfileName") }

// findOpenDomain returns a domain in which an object can be created.
func (r *Region) findOpenDomain(in doc, kind, name string) (*studioObject, error) {
	d, err := r.domains.find(in.str("DomainId"))
	if err != nil {
		return nil, err
	}
	if d.status != statusInService {
		return nil, invalid("Unable to create %s [%s] because Domain [%s] is not in InService.", nouns[kind], r.arn(kind, name), d.arn)
	}
	return d, nil
}

func (r *Region) createProfile(q *request) (doc, error) {
	name := profileName(q.in)
	d, err := r.findOpenDomain(q.in, kindProfile, name)
	if err != nil {
		return nil, err
	}
	sso := d.body.str("AuthMode") == "SSO"
	switch {
	case r.profiles.has(name):
		return nil, inUse("A UserProfile with name '%s' already exists in Domain %s.", q.Name, d.name)
	case q.in.has("SingleSignOnUserIdentifier") != sso || q.in.has("SingleSignOnUserValue") != sso:
		return nil, invalid("SingleSignOnUserIdentifier and SingleSignOnUserValue are required in SSO domains and not allowed in IAM ones.")
	}
	body := r.accept(q.in)
	if err := checkUserSettings(body.sub("UserSettings"), d.body); err != nil {
		return nil, err
	}
	body["UserProfileArn"], body["HomeEfsFileSystemUid"] = r.arn(kindProfile, name), strconv.Itoa(firstHomeUID+r.homes)
	r.homes++
	if r.quirks.FillUnconfirmed {
		body.fill("UserSettings", doc{})
	}
	body.sub("UserSettings").fill("SpaceStorageSettings", defaultSpaceStorage())
	beginCreate(r.profiles, name, body, q.in, roleFailure(body.sub("UserSettings")))
	arn := body.str("UserProfileArn")
	r.tagAsSageMaker(arn, tagSet{"sagemaker:domain-arn": d.arn, "sagemaker:user-profile-arn": arn})
	return body.pick("UserProfileArn"), nil
}

func (r *Region) updateProfile(q *request) (doc, error) {
	p, err := r.profiles.find(profileName(q.in))
	if err != nil {
		return nil, err
	}
	if err := p.checkUpdatable("UserProfile"); err != nil {
		return nil, err
	}
	d, err := r.domains.find(q.in.str("DomainId"))
	if err != nil {
		return nil, err
	}
	sent := r.accept(q.in).pick("UserSettings")
	next := r.merge(p.body, sent)
	if err := checkUserSettings(next.sub("UserSettings"), d.body); err != nil {
		return nil, err
	}
	newRole := next.sub("UserSettings").str("ExecutionRole") != p.body.sub("UserSettings").str("ExecutionRole")
	if newRole && r.quirks.RoleChangeNeedsStoppedApps &&
		r.hasApps(p.body.pick("DomainId", "UserProfileName"), statusInService, statusPending) {
		return nil, invalid("Unable to update UserProfile [%s] with InService App. Delete all InService apps for UserProfile and try again.",
			p.arn)
	}
	beginUpdate(r.profiles, p, next, roleFailure(sent.sub("UserSettings")))
	return doc{"UserProfileArn": p.arn}, nil
}

func (r *Region) deleteProfile(q *request) (doc, error) {
	p, err := r.profiles.find(profileName(q.in))
	if err != nil {
		return nil, err
	}
	if err := p.checkSettled("delete", "UserProfile"); err != nil {
		return nil, err
	}
	if r.hasApps(p.body.pick("DomainId", "UserProfileName"), liveApp...) {
		return nil, inUse("Unable to delete UserProfile [%s] because App(s) are associated with it.", p.arn)
	}
	for _, space := range matching(r.spaces, p.body.pick("DomainId")) {
		if equalsIfSet(space.body.sub("OwnershipSettings").str("OwnerUserProfileName"), q.Name) {
			return nil, inUse("Unable to delete UserProfile [%s] because Space(s) are associated with it.", p.arn)
		}
	}
	beginDelete(r.profiles, p, func() { r.profiles.remove(p) })
	return doc{}, nil
}

func (r *Region) describeProfile(q *request) (doc, error) {
	return r.profiles.describe(profileName(q.in), q.stale)
}

func (r *Region) listProfiles(q *request) (doc, error) {
	return r.profiles.list(q.in, listing[*studioObject]{
		member: "UserProfiles", order: "Ascending",
		fields: []string{"DomainId", "UserProfileName", "Status", "CreationTime", "LastModifiedTime"},
		keep: func(p *studioObject) bool {
			return p.is(doc{"DomainId": q.Name}) && containsFold(p.body.str("UserProfileName"), q.in.str("UserProfileNameContains"))
		},
	})
}
