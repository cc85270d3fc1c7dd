package simulator

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const sageMakerName = "sagemaker"

// service is one AWS API.
type service struct {
	// name is the prefix of its IAM actions.
	name       string
	operations map[string]operation
	rules      rules
	// invalid, throttled and denied are its error codes for those cases.
	invalid, throttled, denied string
}

// operation is one call of an API. run is called with the lock held and the constraints checked.
type operation struct {
	run func(*Region, *request) (doc, error)
	// subject is the member that names the main object.
	subject  string
	required []string
}

// on declares an operation that requires its subject and any further members named.
func on(run func(*Region, *request) (doc, error), subject string, required ...string) operation {
	return operation{run, subject, slices.Concat([]string{subject}, required)}
}

// over declares an operation whose subject is optional.
func over(run func(*Region, *request) (doc, error), subject string, required ...string) operation {
	return operation{run, subject, required}
}

// targetPrefixes and queryVersions tell the services apart: they all share one URL.
var (
	targetPrefixes = map[string]*service{
		"SageMaker":                     sageMaker,
		"Logs_20140328":                 cloudWatchLogs,
		"AnyScaleFrontendService":       autoScaling,
		"GraniteServiceVersion20100801": cloudWatch,
		"ServiceQuotasV20190624":        serviceQuotas,
		"AWSPriceListService":           priceList,

		"AmazonEC2ContainerRegistry_V20150921": containerRegistry,
	}
	queryVersions = map[string]*service{
		"2011-06-15": securityTokens,
		"2010-08-01": cloudWatch,
	}
)

// decode works out the service, operation and protocol of a request, and parses its body.
func (q *request) decode(req *http.Request) error {
	var err error
	path := strings.Split(strings.Trim(req.URL.Path, "/"), "/")
	prefix, targeted, hasTarget := strings.Cut(req.Header.Get("X-Amz-Target"), ".")
	onObject, objectURL := objectOperation(req)
	switch {
	case hasTarget:
		if strings.HasSuffix(req.Header.Get("Content-Type"), "1.0") {
			q.protocol = jsonProtocol{"1.0"}
		}
		q.service, q.Operation = targetPrefixes[prefix], targeted
		q.in, err = decodeJSON(q.Body)
	case onObject != "":
		q.service, q.Operation, q.protocol = simpleStorage, onObject, objectProtocol{}
		q.in = doc{"URL": objectURL, "After": cmp.Or(req.URL.Query().Get("continuation-token"), req.URL.Query().Get("start-after"))}
		q.in.setText("Range", req.Header.Get("Range"))
	case len(path) == 3 && path[0] == "endpoints" && invocations[path[2]] != "":
		q.service, q.Operation, q.protocol = sageMakerRuntime, invocations[path[2]], invokeProtocol{}
		q.in = decodeInvocation(path[1], req.Header)
	case len(path) == 4 && path[0] == "service" && targetPrefixes[path[1]] == cloudWatch:
		q.service, q.Operation, q.protocol = cloudWatch, path[3], cborProtocol{}
		q.in, err = decodeCBOR(q.Body)
	default:
		var form url.Values
		form, err = url.ParseQuery(string(q.Body))
		q.service, q.Operation, q.protocol = queryVersions[form.Get("Version")], form.Get("Action"), queryProtocol{}
		q.in = decodeQuery(form)
	}
	if q.service == nil {
		return badRequest("UnknownOperationException", "The simulator does not implement this service.")
	}
	if err != nil {
		return badRequest("SerializationException", "The request body is malformed: %v.", err)
	}
	q.Service = q.service.name
	q.Actions = append(q.needs(), q.validates()...)
	subject := q.service.operations[q.Operation].subject
	q.Name = q.in.str(subject)
	if names := q.in.strs(subject); len(names) > 0 {
		q.Name = strings.Join(names, ",")
	}
	return nil
}
