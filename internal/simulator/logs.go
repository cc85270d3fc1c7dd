package simulator

import (
	"cmp"
	"sort"
	"strconv"
	"strings"
)

var cloudWatchLogs = &service{
	name:    "logs",
	invalid: "InvalidParameterException", throttled: "ThrottlingException", denied: "AccessDeniedException",
	operations: map[string]operation{
		"DescribeLogStreams": on((*Region).describeLogStreams, "logGroupName"),
		"GetLogEvents":       on((*Region).getLogEvents, "logGroupName", "logStreamName"),
	},
	rules: rules{
		"logGroupName":        text(1, 512, `[\.\-_/#A-Za-z0-9]+`),
		"logStreamName":       between(1, 512),
		"logStreamNamePrefix": between(1, 512),
		"orderBy":             oneOf("LogStreamName", "LastEventTime"),
		"limit":               between(1, maxLogEvents),
	},
}

const (
	maxLogEvents  = 10000
	maxLogStreams = 50
)

// logGroup holds streams by name. As on AWS, it outlives its endpoint.
type logGroup map[string]*logStream

type logStream struct {
	name, arn string
	created   stamp
	events    []logEvent
}

type logEvent struct {
	at      stamp
	message string
}

func (r *Region) newLogStream(group, name string, at stamp) *logStream {
	if r.logGroups[group] == nil {
		r.logGroups[group] = logGroup{}
	}
	s := &logStream{name: name, arn: r.serviceARN("logs", "log-group:"+group+":log-stream:"+name), created: at}
	r.logGroups[group][name] = s
	return s
}

func (s *logStream) write(at stamp, lines ...string) {
	for _, line := range lines {
		s.events = append(s.events, logEvent{at, line})
	}
}

func (s *logStream) count(line string) (n int) {
	for _, event := range s.events {
		if event.message == line {
			n++
		}
	}
	return n
}

// last returns the time of the newest event, or 0.
func (s *logStream) last() stamp {
	if len(s.events) == 0 {
		return 0
	}
	return s.events[len(s.events)-1].at
}

func (r *Region) findLogGroup(name string) (logGroup, error) {
	group, ok := r.logGroups[name]
	if !ok {
		return nil, badRequest("ResourceNotFoundException", "The specified log group does not exist.")
	}
	return group, nil
}

func (r *Region) describeLogStreams(q *request) (doc, error) {
	prefix, byTime := q.in.str("logStreamNamePrefix"), q.in.str("orderBy") == "LastEventTime"
	if byTime && prefix != "" {
		return nil, badRequest("InvalidParameterException", "Cannot order by LastEventTime with a logStreamNamePrefix.")
	}
	if q.in.integer("limit") > maxLogStreams {
		return nil, badRequest("InvalidParameterException", "The limit must be at most %d.", maxLogStreams)
	}
	group, err := r.findLogGroup(q.Name)
	if err != nil {
		return nil, err
	}
	var streams []*logStream
	for name, s := range group {
		if strings.HasPrefix(name, prefix) {
			streams = append(streams, s)
		}
	}
	p := pager{token: q.in.str("nextToken"), size: cmp.Or(q.in.integer("limit"), maxLogStreams), descending: q.in.flag("descending")}
	page, next, err := paginate(p, streams, func(s *logStream) string {
		if byTime {
			return s.last().sortKey() + s.name
		}
		return s.name
	})
	if err != nil {
		return nil, err
	}
	summaries := make([]any, len(page))
	for i, s := range page {
		summary := doc{"logStreamName": s.name, "arn": s.arn, "creationTime": int64(s.created)}
		if len(s.events) > 0 {
			summary["firstEventTimestamp"] = int64(s.events[0].at)
			summary["lastEventTimestamp"], summary["lastIngestionTime"] = int64(s.last()), int64(s.last())
		}
		summaries[i] = summary
	}
	out := doc{"logStreams": summaries}
	out.setText("nextToken", next)
	return out, nil
}

// getLogEvents reads forwards or backwards from a position. At either end it returns the token that it was given.
func (r *Region) getLogEvents(q *request) (doc, error) {
	group, err := r.findLogGroup(q.Name)
	if err != nil {
		return nil, err
	}
	s, ok := group[q.in.str("logStreamName")]
	if !ok {
		return nil, badRequest("ResourceNotFoundException", "The specified log stream does not exist.")
	}
	index := func(member string) int {
		return sort.Search(len(s.events), func(i int) bool { return float64(s.events[i].at) >= q.in.num(member) })
	}
	from, to, forward := index("startTime"), len(s.events), q.in.flag("startFromHead")
	if q.in.has("endTime") {
		to = max(from, index("endTime"))
	}
	if token := q.in.str("nextToken"); token != "" {
		direction, number, _ := strings.Cut(token, "/")
		position, err := strconv.Atoi(number)
		if err != nil {
			return nil, badRequest("InvalidParameterException", "The specified nextToken is invalid.")
		}
		position, forward = min(max(position, from), to), direction == "f"
		if forward {
			from = position
		} else {
			to = position
		}
	}
	if limit := cmp.Or(q.in.integer("limit"), maxLogEvents); forward {
		to = min(to, from+limit)
	} else {
		from = max(from, to-limit)
	}
	events := make([]any, 0, to-from)
	for _, e := range s.events[from:to] {
		events = append(events, doc{"timestamp": int64(e.at), "ingestionTime": int64(e.at), "message": e.message})
	}
	return doc{"events": events, "nextBackwardToken": "b/" + strconv.Itoa(from), "nextForwardToken": "f/" + strconv.Itoa(to)}, nil
}
