package simulator

import (
	"fmt"
	"net/http"
)

// apiError is an error as a service reports it.
type apiError struct {
	status        int
	code, message string
	// details are further members of a JSON error body.
	details doc
}

func (e *apiError) Error() string { return e.code + ": " + e.message }

func badRequest(code, format string, args ...any) *apiError {
	return &apiError{status: http.StatusBadRequest, code: code, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) *apiError {
	return badRequest("ValidationException", format, args...)
}

// nouns are the words that error messages use for each kind of object.
var nouns = map[string]string{
	kindModel:     "model",
	kindConfig:    "endpoint configuration",
	kindEndpoint:  "endpoint",
	kindComponent: "inference component",
	kindPackage:   "ModelPackage",
	kindGroup:     "ModelPackageGroup",
	kindDomain:    "Domain",
	kindProfile:   "UserProfile",
	kindSpace:     "Space",
	kindApp:       "App",
}

func (r *Region) notFound(kind, name string) *apiError {
	id := r.arn(kind, name)
	switch kind {
	case kindDomain, kindProfile, kindSpace, kindApp:
		return badRequest("ResourceNotFound", "%s [%s] does not exist.", nouns[kind], id)
	case kindPackage, kindGroup:
		return invalid("%s %s does not exist.", nouns[kind], id)
	case kindModel, kindConfig, kindEndpoint:
		if r.quirks.NamesInErrors {
			id = name
		}
	}
	return invalid(`Could not find %s "%s".`, nouns[kind], id)
}

func (r *Region) alreadyExists(kind, name string) *apiError {
	return invalid(`Cannot create already existing %s "%s".`, nouns[kind], r.arn(kind, name))
}
