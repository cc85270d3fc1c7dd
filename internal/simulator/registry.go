package simulator

import (
	"cmp"
	"strconv"
	"strings"
)

// packageGroup is a group of versioned model packages.
type packageGroup struct {
	definition
	// latest is the highest version so far; live counts the versions not deleted.
	latest, live int
}

func (r *Region) createPackageGroup(q *request) (doc, error) {
	if r.groups.has(q.Name) {
		return nil, invalid("Model Package Group already exists: %s", r.arn(kindGroup, q.Name))
	}
	body := r.accept(q.in).with(doc{"ModelPackageGroupArn": r.arn(kindGroup, q.Name), "ModelPackageGroupStatus": "Completed"})
	r.groups.add(q.Name, &packageGroup{definition: definition{body: body}}, tagsOf(q.in))
	return body.pick("ModelPackageGroupArn"), nil
}

// nameIn returns the name in an argument that may be a name or an ARN of this region.
func (r *Region) nameIn(kind, nameOrARN string) string {
	name, isARN := strings.CutPrefix(nameOrARN, r.arn(kind, ""))
	if name != "" && !isARN && !strings.HasPrefix(name, "arn:") && r.sim.options.RegistryAccount != "" {
		return Account + "/" + name // a name is looked for in the caller's own account, which has nothing
	}
	return name
}

func (r *Region) describePackageGroup(q *request) (doc, error) {
	return r.groups.describe(r.nameIn(kindGroup, q.Name), q.stale)
}

func (r *Region) deletePackageGroup(q *request) (doc, error) {
	name := r.nameIn(kindGroup, q.Name)
	if g, ok := r.groups.get(name); ok && g.live > 0 {
		return nil, invalid("Model Package Group %s cannot be deleted because it still contains Model Packages.", g.arn)
	}
	return r.groups.delete(name)
}

func (r *Region) listPackageGroups(q *request) (doc, error) {
	return r.groups.list(q.in, listing[*packageGroup]{
		member: "ModelPackageGroupSummaryList", order: "Ascending",
		fields: []string{"ModelPackageGroupName", "ModelPackageGroupArn", "ModelPackageGroupStatus", "ModelPackageGroupDescription",
			"CreationTime"},
	})
}

func (r *Region) createPackage(q *request) (doc, error) {
	name := q.in.str("ModelPackageName")
	body := r.accept(q.in).without("ClientToken").with(doc{
		"ModelPackageStatus": "Completed", "ModelPackageStatusDetails": doc{"ValidationStatuses": []any{}},
	})
	switch {
	case q.in.has("ModelPackageName") == q.in.has("ModelPackageGroupName"):
		return nil, invalid("Specify either ModelPackageName or ModelPackageGroupName.")
	case r.packages.has(name):
		return nil, invalid("Model Package already exists: %s", r.arn(kindPackage, name))
	case name == "":
		g, err := r.groups.find(r.nameIn(kindGroup, q.Name))
		if err != nil {
			return nil, err
		}
		g.latest++
		g.live++
		name = g.name + "/" + strconv.Itoa(g.latest)
		body["ModelPackageGroupName"], body["ModelPackageVersion"] = g.name, g.latest
		body.fill("ModelApprovalStatus", "PendingManualApproval")
	}
	body["ModelPackageArn"] = r.arn(kindPackage, name)
	r.packages.add(name, &definition{body: body}, tagsOf(q.in))
	return body.pick("ModelPackageArn"), nil
}

func (r *Region) describePackage(q *request) (doc, error) {
	return r.packages.describe(r.nameIn(kindPackage, q.Name), q.stale)
}

func (r *Region) updatePackage(q *request) (doc, error) {
	p, err := r.packages.find(r.nameIn(kindPackage, q.Name))
	if err != nil {
		return nil, err
	}
	r.packages.change(p)
	p.body = p.body.with(q.in.without("ModelPackageArn", "ClientToken")).with(doc{"LastModifiedTime": p.modified})
	return p.body.pick("ModelPackageArn"), nil
}

func (r *Region) deletePackage(q *request) (doc, error) {
	name := r.nameIn(kindPackage, q.Name)
	if p, ok := r.packages.get(name); ok {
		if g, ok := r.groups.get(p.body.str("ModelPackageGroupName")); ok {
			g.live--
		}
	}
	return r.packages.delete(name)
}

func (r *Region) listPackages(q *request) (doc, error) {
	group, kind := r.nameIn(kindGroup, q.Name), cmp.Or(q.in.str("ModelPackageType"), "Unversioned")
	return r.packages.list(q.in, listing[*definition]{
		member: "ModelPackageSummaryList", order: "Ascending",
		fields: []string{
			"ModelPackageName", "ModelPackageArn", "ModelPackageGroupName", "ModelPackageVersion",
			"ModelPackageDescription", "ModelPackageStatus", "ModelApprovalStatus", "CreationTime",
		},
		keep: func(p *definition) bool {
			if !equalsIfSet(p.body.str("ModelApprovalStatus"), q.in.str("ModelApprovalStatus")) {
				return false
			}
			if group != "" {
				return strings.EqualFold(p.body.str("ModelPackageGroupName"), group)
			}
			return kind == "Both" || p.body.has("ModelPackageGroupName") == (kind == "Versioned")
		},
	})
}

// checkApproval refuses a container whose package is a version that is not Approved.
func (r *Region) checkApproval(container doc) error {
	p, ok := r.packages.get(r.nameIn(kindPackage, container.str("ModelPackageName")))
	if ok && p.body.has("ModelPackageVersion") && p.body.str("ModelApprovalStatus") != "Approved" {
		return invalid(`Invalid approval status "%s" of model package %s: it must be Approved.`, p.body.str("ModelApprovalStatus"), p.arn)
	}
	return nil
}

// unpack returns the containers that a model's container stands for: a package's, or else itself.
// A package of another account or region cannot be looked into, and is taken to work.
func (r *Region) unpack(container doc) ([]doc, error) {
	name := r.nameIn(kindPackage, container.str("ModelPackageName"))
	if name == "" || strings.HasPrefix(name, "arn:") {
		return []doc{container}, nil
	}
	p, err := r.packages.find(name)
	if err != nil {
		return nil, err
	}
	containers := p.body.sub("InferenceSpecification").docs("Containers")
	for i, packaged := range containers {
		containers[i] = packaged.with(container)
	}
	return containers, nil
}
