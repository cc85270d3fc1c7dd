package simulator

import (
	"slices"
	"strconv"
)

var priceList = &service{
	name:    "pricing",
	invalid: "InvalidParameterException", throttled: "ThrottlingException", denied: "AccessDeniedException",
	operations: map[string]operation{"GetProducts": on((*Region).getProducts, "ServiceCode")},
}

// SetPrice gives an instance type an hourly list price in USD. Only ml.g5.xlarge in us-east-1 has one from the start.
func (r *Region) SetPrice(instanceType string, usd float64) {
	defer r.enter()()
	r.prices[instanceType] = usd
}

func knownPrices(region string) map[string]float64 {
	if region != "us-east-1" {
		return map[string]float64{}
	}
	return map[string]float64{"ml.g5.xlarge": 1.408}
}

func (r *Region) getProducts(q *request) (doc, error) {
	if !slices.Contains([]string{"us-east-1", "eu-central-1", "ap-south-1", "cn-northwest-1"}, r.name) {
		return nil, badRequest("UnknownOperationException", "Prices are not served from %s.", r.name)
	}
	terms := map[string]string{}
	for _, filter := range q.in.docs("Filters") {
		terms[filter.str("Field")] = filter.str("Value")
	}
	usd, listed := r.sim.region(terms["regionCode"]).prices[terms["instanceName"]]
	if !listed || q.Name != "AmazonSageMaker" || terms["component"] != "Hosting" {
		return doc{"PriceList": []any{}}, nil
	}
	hour := doc{"unit": "Hrs", "pricePerUnit": doc{"USD": strconv.FormatFloat(usd, 'f', 10, 64)}}
	product := doc{
		"product": doc{"attributes": doc{"instanceName": terms["instanceName"], "instanceType": terms["instanceName"] + "-Hosting"}},
		"terms":   doc{"OnDemand": doc{"SKU.TERM": doc{"priceDimensions": doc{"SKU.TERM.RATE": hour}}}},
	}
	return doc{"FormatVersion": "aws_v1", "PriceList": []any{string(encodeJSON(product))}}, nil
}
