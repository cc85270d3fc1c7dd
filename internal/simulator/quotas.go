package simulator

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"
)

var serviceQuotas = &service{
	name:    "servicequotas",
	invalid: "IllegalArgumentException", throttled: "TooManyRequestsException", denied: "AccessDeniedException",
	operations: map[string]operation{
		"ListServiceQuotas":           on((*Region).listQuotas, "ServiceCode"),
		"ListAWSDefaultServiceQuotas": on((*Region).listDefaultQuotas, "ServiceCode"),
		"GetServiceQuota":             on((*Region).getQuota, "QuotaCode", "ServiceCode"),
	},
	rules: rules{"MaxResults": between(1, 100)},
}

// AllTypes stands, in SetQuota, for the instances of all types together.
const AllTypes = "all"

// otherQuotas stand for the hundreds that have nothing to do with endpoints, and make the list long.
const otherQuotas = 250

func quotaName(instanceType string) string {
	if instanceType == AllTypes {
		return "Number of instances across active endpoints"
	}
	return instanceType + " for endpoint usage"
}

// quotaCode makes up those that are not known.
func quotaCode(instanceType string) string {
	known := map[string]string{"ml.g5.xlarge": "L-1928E07B", "ml.g5.2xlarge": "L-9614C779", AllTypes: "L-7A3DF611"}
	return cmp.Or(known[instanceType], fmt.Sprintf("L-%08X", crc32.ChecksumIEEE([]byte(instanceType))))
}

func quotaOf(instanceType string, value int) doc {
	quota := doc{"ServiceCode": sageMakerName, "QuotaName": quotaName(instanceType), "QuotaCode": quotaCode(instanceType), "Value": value}
	if instanceType != AllTypes {
		quota["UsageMetric"] = doc{
			"MetricNamespace": "AWS/Usage", "MetricName": "ResourceCount", "MetricStatisticRecommendation": "Maximum",
			"MetricDimensions": doc{"Service": "SageMaker", "Type": "Resource", "Class": "None", "Resource": "endpoint/" + instanceType},
		}
	}
	return quota
}

// listQuotas leaves out a type without a limit, as AWS does a quota without an applied value.
func (r *Region) listQuotas(q *request) (doc, error) {
	var all []doc
	for instanceType, value := range r.quotas {
		all = append(all, quotaOf(instanceType, value))
	}
	for i := 0; i < otherQuotas && len(r.quotas) > 0; i++ {
		all = append(all, doc{"QuotaName": fmt.Sprint("Other ", i), "QuotaCode": fmt.Sprintf("L-%08d", i), "Value": 1})
	}
	return pageOfQuotas(q, all)
}

// listDefaultQuotas has 0 for each type that has a limit, which is AWS's default for most.
func (r *Region) listDefaultQuotas(q *request) (doc, error) {
	var all []doc
	for instanceType := range r.quotas {
		all = append(all, quotaOf(instanceType, 0))
	}
	return pageOfQuotas(q, all)
}

func pageOfQuotas(q *request, all []doc) (doc, error) {
	if q.Name != sageMakerName {
		return nil, badRequest("NoSuchResourceException", "There is no such service.")
	}
	p := pager{token: q.in.str("NextToken"), size: cmp.Or(q.in.integer("MaxResults"), 100)}
	return pageReply(p, "Quotas", all, func(quota doc) string { return quota.str("QuotaName") }, func(quota doc) doc { return quota })
}

func (r *Region) getQuota(q *request) (doc, error) {
	for instanceType, value := range r.quotas {
		if quotaCode(instanceType) == q.Name {
			return doc{"Quota": quotaOf(instanceType, value)}, nil
		}
	}
	return nil, badRequest("NoSuchResourceException", "The quota has no applied value.")
}

// usagePoints knows only how many instances are in use now.
func (r *Region) usagePoints(q *request) []any {
	points := []any{}
	for _, d := range q.in.docs("Dimensions") {
		instanceType, ok := strings.CutPrefix(d.str("Value"), "endpoint/")
		if ok && d.str("Name") == "Resource" && q.Name == "ResourceCount" {
			points = append(points, doc{"Timestamp": r.now(), "Maximum": float64(r.usage[instanceType])})
		}
	}
	return points
}
