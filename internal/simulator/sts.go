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

type identity struct{ account, arn, userID string }

// identity returns who made a call. Any key that STS did not hand out is one user of Account.
func (s *Simulator) identity(c Call) identity {
	if id, ok := s.sessions[c.AccessKey]; ok {
		return id
	}
	return identity{Account, "arn:" + partitionOf(c.Region) + ":iam::" + Account + ":user/simulator", "AIDASIMULATOR"}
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
