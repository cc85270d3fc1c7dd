package simulator

import (
	"cmp"
	"strings"
	"time"
)

var securityTokens = &service{
	name:    "sts",
	invalid: "ValidationError", throttled: "Throttling", denied: "AccessDenied",
	operations: map[string]operation{
		"GetCallerIdentity":         over((*Region).getCallerIdentity, ""),
		"AssumeRole":                on((*Region).assumeRole, "RoleArn", "RoleSessionName"),
		"AssumeRoleWithWebIdentity": on((*Region).assumeRole, "RoleArn", "RoleSessionName", "WebIdentityToken"),
	},
	rules: rules{
		"RoleArn":         roleARN,
		"RoleSessionName": text(2, 64, `[\w+=,.@-]*`),
		"DurationSeconds": between(900, 43200),
	},
}

type identity struct {
	account, arn, userID string
	// policy is the session's, or nil.
	policy *denial
}

// sessionPolicy reads the lists of actions that a policy allows. It looks at nothing else in it.
func sessionPolicy(text string) (*denial, error) {
	policy, err := decodeJSON([]byte(text))
	if err != nil {
		return nil, badRequest("MalformedPolicyDocument", "The policy is not JSON.")
	}
	allowed := &denial{inverse: true}
	for _, statement := range policy.docs("Statement") {
		if statement.str("Effect") == "Allow" {
			allowed.patterns = append(append(allowed.patterns, statement.str("Action")), statement.strs("Action")...)
		}
	}
	return allowed, nil
}

// identity returns who made a call. Any key that STS did not hand out is one user of Account.
func (s *Simulator) identity(c Call) identity {
	if id, ok := s.sessions[c.AccessKey]; ok {
		return id
	}
	return identity{account: Account, arn: "arn:" + partitionOf(c.Region) + ":iam::" + Account + ":user/simulator", userID: "AIDASIMULATOR"}
}

func (r *Region) getCallerIdentity(q *request) (doc, error) {
	id := r.sim.identity(q.Call)
	return doc{"Account": id.account, "Arn": id.arn, "UserId": id.userID}, nil
}

func (r *Region) assumeRole(q *request) (doc, error) {
	parts := strings.Split(q.Name, ":") // The constraint on RoleArn guarantees six.
	role, session := q.Name[strings.LastIndex(q.Name, "/")+1:], q.in.str("RoleSessionName")
	id := identity{
		account: parts[4],
		arn:     "arn:" + parts[1] + ":sts::" + parts[4] + ":assumed-role/" + role + "/" + session,
		userID:  "AROASIMULATOR:" + session,
	}
	if q.in.has("Policy") {
		var err error
		id.policy, err = sessionPolicy(q.in.str("Policy"))
		if err != nil {
			return nil, err
		}
	}
	key := "ASIA" + strings.ToUpper(newHex(16))
	r.sim.sessions[key] = id
	lifetime := time.Duration(cmp.Or(q.in.integer("DurationSeconds"), 3600)) * time.Second
	return doc{
		"AssumedRoleUser": doc{"Arn": id.arn, "AssumedRoleId": id.userID},
		"Credentials": doc{
			"AccessKeyId":     key,
			"SecretAccessKey": newHex(40),
			"SessionToken":    newHex(64),
			"Expiration":      stamp(time.Now().Add(lifetime).UnixMilli()),
		},
	}, nil
}
