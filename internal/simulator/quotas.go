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
		"GetAWSDefaultServiceQuota":   on((*Region).getDefaultQuota, "QuotaCode", "ServiceCode"),
	},
	rules: rules{"MaxResults": between(1, 100)},
}

// These stand in place of an instance type for the other quotas.
const (
	// AllTypes is for the instances of all types together.
	AllTypes = "all"
	// PerEndpoint is for the instances of any one endpoint.
	PerEndpoint = "endpoint"
	// ServerlessConcurrency is for the maximum concurrency of all serverless variants together.
	ServerlessConcurrency = "serverless"
)

// otherQuotas stand for those that have nothing to do with endpoints, and make the list as long as AWS's.
const otherQuotas = 2000

var (
	quotaNames = map[string]string{
		AllTypes:              "Number of instances across active endpoints",
		PerEndpoint:           "Maximum number of instances per endpoint",
		ServerlessConcurrency: "Maximum total concurrency that can be allocated across all serverless endpoints",
	}
	quotaCodes = map[string]string{
		AllTypes: "L-7A3DF611", PerEndpoint: "L-ED8DEE9B", ServerlessConcurrency: "L-96300102",
		"ml.c5.large": "L-4D27DFDD", "ml.c5.xlarge": "L-E9EE5599", "ml.m5.large": "L-614B09FD", "ml.m5.xlarge": "L-2F737F8D",
		"ml.g4dn.xlarge": "L-B67CFA0C", "ml.g5.xlarge": "L-1928E07B", "ml.g5.2xlarge": "L-9614C779", "ml.g5.12xlarge": "L-65C4BD00",
		"ml.g6.xlarge": "L-D470D954", "ml.g6.2xlarge": "L-98BDE811",
	}
	// defaultQuotas leaves out those of 0, which is AWS's default for most instance types.
	defaultQuotas = map[string]int{PerEndpoint: 4, ServerlessConcurrency: 10}
)

func quotaName(key string) string { return cmp.Or(quotaNames[key], key+" for endpoint usage") }

// quotaCode makes up those that are not known.
func quotaCode(key string) string {
	return cmp.Or(quotaCodes[key], fmt.Sprintf("L-%08X", crc32.ChecksumIEEE([]byte(key))))
}

func quotaOf(key string, value int) doc {
	quota := doc{"ServiceCode": sageMakerName, "QuotaName": quotaName(key), "QuotaCode": quotaCode(key), "Value": value}
	if quotaNames[key] == "" {
		quota["UsageMetric"] = doc{
			"MetricNamespace": "AWS/Usage", "MetricName": "ResourceCount", "MetricStatisticRecommendation": "Maximum",
			"MetricDimensions": doc{"Service": "SageMaker", "Type": "Resource", "Class": "None", "Resource": "endpoint/" + key},
		}
	}
	return quota
}

// applied leaves out a quota without an applied value, as AWS does.
func (r *Region) applied() (all []doc) {
	for key, value := range r.quotas {
		if !r.unapplied[key] {
			all = append(all, quotaOf(key, value))
		}
	}
	return all
}

// defaults has those of the quotas that are in force.
func (r *Region) defaults() (all []doc) {
	for key := range r.quotas {
		all = append(all, quotaOf(key, defaultQuotas[key]))
	}
	return all
}

func (r *Region) listQuotas(q *request) (doc, error)        { return pageOfQuotas(q, r.applied()) }
func (r *Region) listDefaultQuotas(q *request) (doc, error) { return pageOfQuotas(q, r.defaults()) }
func (r *Region) getQuota(q *request) (doc, error)          { return findQuota(q, r.applied()) }
func (r *Region) getDefaultQuota(q *request) (doc, error)   { return findQuota(q, r.defaults()) }

// pageOfQuotas keeps an empty list empty, so that an account without limits answers at once.
func pageOfQuotas(q *request, all []doc) (doc, error) {
	if q.Name != sageMakerName {
		return nil, badRequest("NoSuchResourceException", "There is no such service.")
	}
	for i := 0; i < otherQuotas && len(all) > 0; i++ {
		all = append(all, doc{"QuotaName": fmt.Sprint("Other ", i), "QuotaCode": fmt.Sprintf("L-%08d", i), "Value": 1})
	}
	p := pager{token: q.in.str("NextToken"), size: cmp.Or(q.in.integer("MaxResults"), 100)}
	return pageReply(p, "Quotas", all, func(quota doc) string { return quota.str("QuotaName") }, func(quota doc) doc { return quota })
}

func findQuota(q *request, all []doc) (doc, error) {
	for _, quota := range all {
		if quota.str("QuotaCode") == q.Name {
			return doc{"Quota": quota}, nil
		}
	}
	return nil, badRequest("NoSuchResourceException", "The quota has no such value.")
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
