package simulator

func spaceName(in doc) string { return in.str("DomainId") + "/" + in.str("SpaceName") }

func (r *Region) createSpace(q *request) (doc, error) {
	name := spaceName(q.in)
	d, err := r.findOpenDomain(q.in, kindSpace, name)
	if err != nil {
		return nil, err
	}
	if r.spaces.has(name) {
		return nil, inUse("A Space with name '%s' already exists in Domain %s.", q.Name, d.name)
	}
	if owner := q.in.sub("OwnershipSettings").str("OwnerUserProfileName"); owner != "" {
		if _, err := r.profiles.find(d.name + "/" + owner); err != nil {
			return nil, err
		}
	}
	body := r.accept(q.in).with(doc{"SpaceArn": r.arn(kindSpace, name)})
	beginCreate(r.spaces, name, body, q.in, "")
	return body.pick("SpaceArn"), nil
}

func (r *Region) updateSpace(q *request) (doc, error) {
	s, err := r.spaces.find(spaceName(q.in))
	if err != nil {
		return nil, err
	}
	if err := s.checkUpdatable("Space"); err != nil {
		return nil, err
	}
	beginUpdate(r.spaces, s, r.merge(s.body, r.accept(q.in).without("DomainId", "SpaceName")), "")
	return doc{"SpaceArn": s.arn}, nil
}

func (r *Region) deleteSpace(q *request) (doc, error) {
	s, err := r.spaces.find(spaceName(q.in))
	if err != nil {
		return nil, err
	}
	if err := s.checkSettled("delete", "Space"); err != nil {
		return nil, err
	}
	if r.hasApps(s.body.pick("DomainId", "SpaceName"), liveApp...) {
		return nil, inUse("Unable to delete Space [%s] because App(s) are associated with it.", s.arn)
	}
	beginDelete(r.spaces, s, func() { r.spaces.remove(s) })
	return doc{}, nil
}

func (r *Region) describeSpace(q *request) (doc, error) {
	return r.spaces.describe(spaceName(q.in), q.stale)
}

func (r *Region) listSpaces(q *request) (doc, error) {
	return r.spaces.list(q.in, listing[*studioObject]{
		member: "Spaces", order: "Ascending",
		fields:     []string{"DomainId", "SpaceName", "SpaceDisplayName", "Status", "CreationTime", "LastModifiedTime"},
		summarized: []string{"OwnershipSettings", "SpaceSettings", "SpaceSharingSettings"},
		keep: func(s *studioObject) bool {
			return s.is(doc{"DomainId": q.Name}) && containsFold(s.body.str("SpaceName"), q.in.str("SpaceNameContains"))
		},
	})
}
