package simulator

import (
	"cmp"
	"slices"
)

func (r *Region) createDomain(q *request) (doc, error) {
	for _, other := range r.domains.objects {
		if other.body.str("DomainName") == q.Name {
			return nil, inUse("The Domain Name '%s' already exists in this account in this region.", q.Name)
		}
	}
	body := r.accept(q.in)
	if err := checkNewDomain(body); err != nil {
		return nil, err
	}
	id := "d-" + newHex(12)
	body["DomainId"], body["DomainArn"] = id, r.arn(kindDomain, id)
	body["Url"] = "https://" + id + ".studio." + r.name + ".sagemaker.aws"
	r.fillDomain(body)
	r.provideVolume(body)
	beginCreate(r.domains, id, body, q.in, roleFailure(body.sub("DefaultUserSettings")))
	r.tagAsSageMaker(body.str("DomainArn"), tagSet{"sagemaker:domain-arn": body.str("DomainArn")})
	return body.pick("DomainArn", "DomainId", "Url"), nil
}

func checkNewDomain(domain doc) error {
	if !domain.sub("DefaultUserSettings").has("ExecutionRole") {
		return invalid("DefaultUserSettings needs an ExecutionRole.")
	}
	if !domain.sub("DomainSettings").has("UnifiedStudioSettings") && (!domain.has("VpcId") || !domain.has("SubnetIds")) {
		return invalid("A domain needs a VpcId and SubnetIds.")
	}
	return checkDomain(domain, domain)
}

// checkDomain checks what a domain is to become, and what was sent to make it so.
func checkDomain(domain, sent doc) error {
	settings := domain.sub("DefaultUserSettings")
	switch {
	case sent.has("AppSecurityGroupManagement") && !hasRStudio(domain):
		return invalid("AppSecurityGroupManagement can only be set for Rstudio enabled domains.")
	case settings.str("AutoMountHomeEFS") == "DefaultAsDomain":
		return invalid("AutoMountHomeEFS can be DefaultAsDomain only on a user profile.")
	}
	return cmp.Or(checkUserSettings(settings, domain), checkUserSettings(domain.sub("DefaultSpaceSettings"), domain))
}

func hasRStudio(domain doc) bool {
	return domain.sub("DomainSettings", "RStudioServerProDomainSettings").has("DomainExecutionRoleArn")
}

// provideVolume gives a domain its home volume, unless it has one or wants none.
func (r *Region) provideVolume(domain doc) {
	if domain.has("HomeEfsFileSystemId") || domain.str("HomeEfsFileSystemCreation") != "Enabled" {
		return
	}
	id := "fs-" + newHex(17)
	domain["HomeEfsFileSystemId"] = id
	r.volumes[id] = domain.str("DomainId")
}

func (r *Region) updateDomain(q *request) (doc, error) {
	d, err := r.domains.find(q.Name)
	if err != nil {
		return nil, err
	}
	if err := d.checkUpdatable("Domain"); err != nil {
		return nil, err
	}
	sent := r.accept(q.in).without("DomainId", "DomainSettingsForUpdate")
	if settings := q.in.sub("DomainSettingsForUpdate"); len(settings) > 0 {
		renamed := settings.without("RStudioServerProDomainSettingsForUpdate")
		if rstudio := settings.sub("RStudioServerProDomainSettingsForUpdate"); rstudio != nil {
			renamed["RStudioServerProDomainSettings"] = rstudio
		}
		sent["DomainSettings"] = renamed
	}
	next := r.merge(d.body, sent)
	if err := cmp.Or(checkDomainUpdate(d.body, sent, next), checkDomain(next, sent), r.checkAppsStopped(d, sent, next)); err != nil {
		return nil, err
	}
	failure := roleFailure(sent.sub("DefaultUserSettings"))
	if failure == "" {
		r.provideVolume(next)
	}
	beginUpdate(r.domains, d, next, failure)
	return doc{"DomainArn": d.arn}, nil
}

func checkDomainUpdate(old, sent, next doc) error {
	switch {
	case sent.str("AppNetworkAccessType") == "VpcOnly" && !sent.has("SubnetIds"):
		return invalid("VpcId and Subnet IDs are required for updating domains to VpcOnly mode.")
	case sent.has("AppNetworkAccessType") && hasRStudio(next):
		return invalid("AppNetworkAccessType cannot be updated on a domain with an RStudio execution role.")
	case next.str("VpcId") != old.str("VpcId") && (old.has("VpcId") || !next.sub("DomainSettings").has("UnifiedStudioSettings")):
		return invalid("VpcId can only be added to a Unified Studio domain that has none.")
	case sent.str("HomeEfsFileSystemCreation") == "Disabled" && old.has("HomeEfsFileSystemId"):
		return invalid("HomeEfsFileSystemCreation cannot go from Enabled to Disabled.")
	}
	return nil
}

// checkAppsStopped refuses the updates that running apps would not survive. Sending such a setting
// is enough, even with the value that it has.
func (r *Region) checkAppsStopped(d *studioObject, sent, next doc) error {
	settings := sent.sub("DomainSettings")
	var blocking []string
	removed := func(subnet string) bool { return !slices.Contains(next.strs("SubnetIds"), subnet) }
	switch {
	case sent.has("AppNetworkAccessType"), slices.ContainsFunc(d.body.strs("SubnetIds"), removed):
		blocking = []string{statusInService, statusPending, statusDeleting}
	case settings.has("ExecutionRoleIdentityConfig"), settings.has("RStudioServerProDomainSettings"):
		blocking = []string{statusInService, statusPending}
	}
	if r.hasApps(doc{"DomainId": d.name}, blocking...) {
		return invalid("Unable to update Domain [%s] with InService App. Delete all InService apps in the domain "+
			"including shared Apps for [domain-shared] User Profile, and try again.", d.arn)
	}
	return nil
}

func (r *Region) deleteDomain(q *request) (doc, error) {
	d, err := r.domains.find(q.Name)
	if err != nil {
		return nil, err
	}
	if err := d.checkSettled("delete", "Domain"); err != nil {
		return nil, err
	}
	inDomain := doc{"DomainId": d.name}
	switch {
	case len(matching(r.profiles, inDomain)) > 0:
		return nil, inUse("Unable to delete Domain [%s] because UserProfile(s) are associated with it.", d.arn)
	case r.hasApps(inDomain, liveApp...):
		return nil, inUse("Domain [%s] has non-deleted Apps.", d.arn)
	case len(matching(r.spaces, inDomain)) > 0:
		return nil, inUse("Unable to delete Domain [%s] because Space(s) are associated with it.", d.arn)
	}
	erase := q.in.sub("RetentionPolicy").str("HomeEfsFileSystem") == "Delete"
	beginDelete(r.domains, d, func() {
		r.domains.remove(d)
		if erase {
			delete(r.volumes, d.body.str("HomeEfsFileSystemId"))
		}
	})
	return doc{}, nil
}

func (r *Region) describeDomain(q *request) (doc, error) { return r.domains.describe(q.Name, q.stale) }

func (r *Region) listDomains(q *request) (doc, error) {
	return r.domains.list(q.in, listing[*studioObject]{
		member: "Domains", order: "Ascending",
		fields: []string{"DomainId", "DomainArn", "DomainName", "Url", "Status", "CreationTime", "LastModifiedTime"},
	})
}
