// Package json is the serializer that writes each event as a line of JSON.
package json

// Config describes lines of the form {"headers":{...},"body":"..."}. What is not
// UTF-8 comes in base64, as body_base64 or headers_base64. Flume has no such type.
//
//flumec:component serializer json
type Config struct {
	// The name of the member that holds the body.
	BodyName string `key:"bodyName" default:"body"`
	// Whether a body that is a JSON object or array is written as that, and not as a string.
	EmbedBody bool `key:"embedBody" default:"false"`
	// Whether each header is a member beside the body. One whose name is taken, or
	// which is not UTF-8, stays where it would be otherwise.
	Flat bool `key:"flat" default:"false"`
	// The member's name for a header, as in names.timestamp = time.
	Names []Name `key:"names.*" when:"Flat"`
}

// Name is what one header is called in the flat form.
type Name struct {
	Header string `flags:"name"`
	Member string `flags:"value"`
}
