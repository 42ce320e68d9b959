package console

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// document is the part of OpenAPI 3.1 that the reference shows.
type document struct {
	Info       struct{ Title, Summary, Description string }
	Tags       []struct{ Name, Description string }
	Paths      ordered[pathItem]
	Webhooks   ordered[pathItem]
	Components struct {
		SecuritySchemes ordered[struct{ Description string }] `yaml:"securitySchemes"`
		Parameters      map[string]parameter
		Headers         map[string]parameter
		Responses       map[string]message
		Schemas         ordered[schema]
	}
}

type pathItem struct {
	Parameters                    []parameter
	Get, Post, Put, Patch, Delete *operation
}

type operation struct {
	ID                   string `yaml:"operationId"`
	Tags                 []string
	Summary, Description string
	Security             []map[string][]string
	Parameters           []parameter
	RequestBody          *message `yaml:"requestBody"`
	Responses            ordered[message]
}

// parameter also serves as a response's header.
type parameter struct {
	Ref                   ref `yaml:"$ref"`
	Name, In, Description string
	Required              bool
	Schema                schema
}

// message is a request's body or a response.
type message struct {
	Ref         ref `yaml:"$ref"`
	Description string
	Required    bool
	Headers     ordered[parameter]
	Content     ordered[media]
	// Streams is the content that a caller gets by asking for it with Accept.
	Streams ordered[media] `yaml:"x-streams"`
}

type media struct {
	Schema  *schema
	Example value
}

type schema struct {
	Ref                          ref `yaml:"$ref"`
	Type                         typeNames
	Description, Format, Pattern string
	Required, Enum               []string
	Properties                   ordered[schema]
	Values                       mapValues `yaml:"additionalProperties"`
	Items                        *schema
	AllOf                        []schema `yaml:"allOf"`
	AnyOf                        []schema `yaml:"anyOf"`
	OneOf                        []schema `yaml:"oneOf"`
	Default, Minimum, Maximum    value
	MinItems                     value `yaml:"minItems"`
	MaxItems                     value `yaml:"maxItems"`
	Examples                     []value
}

// Choices are the schemas of which a value must match one.
func (s schema) Choices() []schema { return slices.Concat(s.AnyOf, s.OneOf) }

// ref points to one of the document's components.
type ref string

// Name is the component's name, or "" for no reference.
func (r ref) Name() string {
	_, name := path.Split(string(r))
	return name
}

// ordered is a mapping in the order in which it was written.
type ordered[Value any] []entry[Value]

type entry[Value any] struct {
	Key   string
	Value Value
}

func (o *ordered[Value]) UnmarshalYAML(node *yaml.Node) error {
	for pair := range slices.Chunk(node.Content, 2) {
		next := entry[Value]{Key: pair[0].Value}
		if err := pair[1].Decode(&next.Value); err != nil {
			return err
		}
		*o = append(*o, next)
	}
	return nil
}

func (o ordered[Value]) get(key string) (none Value) {
	if i := slices.IndexFunc(o, func(e entry[Value]) bool { return e.Key == key }); i >= 0 {
		return o[i].Value
	}
	return none
}

// typeNames is written as one name or as a list.
type typeNames []string

func (t *typeNames) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*t = typeNames{node.Value}
		return nil
	}
	return node.Decode((*[]string)(t))
}

// mapValues is additionalProperties, which has no schema where it is written as true or false.
type mapValues struct{ Schema *schema }

func (m *mapValues) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return nil
	}
	return node.Decode(&m.Schema)
}

// value is an example or a limit, as compact JSON with its keys in the order in which they were written.
type value string

func (v *value) UnmarshalYAML(node *yaml.Node) error {
	*v = value(toJSON(node))
	return nil
}

func toJSON(node *yaml.Node) string {
	var members []string
	switch {
	case node.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			members = append(members, toJSON(pair[0])+":"+toJSON(pair[1]))
		}
		return "{" + strings.Join(members, ",") + "}"
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			members = append(members, toJSON(item))
		}
		return "[" + strings.Join(members, ",") + "]"
	case slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, node.Tag):
		return node.Value
	default:
		quoted, _ := json.Marshal(node.Value) // A string always has a JSON form.
		return string(quoted)
	}
}

// Indented spreads the value over lines.
func (v value) Indented() (string, error) {
	var out bytes.Buffer
	err := json.Indent(&out, []byte(v), "", "  ")
	return out.String(), err
}
