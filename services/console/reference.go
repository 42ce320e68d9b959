package console

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"go.yaml.in/yaml/v3"
)

//go:embed reference.html
var referenceTemplate string

// renderReference turns an OpenAPI description into one page that needs no script.
func renderReference(openAPI []byte) ([]byte, error) {
	var doc document
	if err := yaml.Unmarshal(openAPI, &doc); err != nil {
		return nil, fmt.Errorf("openapi.yaml: %w", err)
	}
	answers, err := readAnswers()
	if err != nil {
		return nil, err
	}
	page, err := template.New("reference").Funcs(template.FuncMap{
		"markdown": markdown, "lower": strings.ToLower, "hasPrefix": strings.HasPrefix,
		"endpoints": doc.endpoints, "fields": doc.fields, "bodyFields": doc.bodyFields, "example": doc.example,
		"script": doc.script, "answer": func(e endpoint, status string) value { return answers[e.ID][status] },
	}).Parse(referenceTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, doc)
	return out.Bytes(), err
}

func markdown(text string) (template.HTML, error) {
	var out strings.Builder
	err := goldmark.Convert([]byte(text), &out) // It leaves out raw HTML and dangerous links.
	return template.HTML(out.String()), err
}

// endpoint is an operation whose references to parameters, responses and headers are resolved.
type endpoint struct {
	operation
	Method string
	// Path is empty for a webhook, which the server sends rather than serves.
	Path string
}

// endpoints lists a tag's operations.
func (d document) endpoints(tag string) (found []endpoint) {
	for i, item := range slices.Concat(d.Paths, d.Webhooks) {
		if i >= len(d.Paths) {
			item.Key = ""
		}
		methods := ordered[*operation]{
			{http.MethodGet, item.Value.Get}, {http.MethodPost, item.Value.Post}, {http.MethodPut, item.Value.Put},
			{http.MethodPatch, item.Value.Patch}, {http.MethodDelete, item.Value.Delete},
		}
		for _, method := range methods {
			if method.Value != nil && slices.Contains(method.Value.Tags, tag) {
				found = append(found, endpoint{d.resolve(*method.Value, item.Value.Parameters), method.Key, item.Key})
			}
		}
	}
	return found
}

func (d document) resolve(op operation, shared []parameter) operation {
	op.Parameters, op.Responses = slices.Concat(shared, op.Parameters), slices.Clone(op.Responses)
	for i, given := range op.Parameters {
		if given.Ref != "" {
			op.Parameters[i] = d.Components.Parameters[given.Ref.Name()]
		}
	}
	for i := range op.Responses {
		response := &op.Responses[i].Value
		if response.Ref != "" {
			*response = d.Components.Responses[response.Ref.Name()]
		}
		response.Content = slices.Concat(response.Content, response.Streams)
		response.Headers = slices.Clone(response.Headers)
		for j, header := range response.Headers {
			if header.Value.Ref != "" {
				response.Headers[j].Value = d.Components.Headers[header.Value.Ref.Name()]
			}
		}
	}
	return op
}

// fields lists a schema's properties, with those of the unnamed objects inside it as "outer.inner".
func (d document) fields(s schema) (rows []parameter) {
	if s.Ref != "" {
		s = d.Components.Schemas.get(s.Ref.Name())
	}
	if s.OneOf != nil {
		return nil // Each choice has its own table.
	}
	required := s.Required
	for _, base := range s.AllOf {
		rows = append(rows, d.fields(base)...)
		required = slices.Concat(required, base.Required)
	}
	for _, property := range s.Properties {
		inner, prefix := property.Value, property.Key+"."
		rows = append(rows, parameter{Name: property.Key, Description: inner.Description, Schema: inner})
		if inner.Items != nil {
			inner, prefix = *inner.Items, property.Key+"[]."
		}
		if inner.Ref == "" {
			for _, row := range d.fields(inner) {
				row.Name = prefix + row.Name
				rows = append(rows, row)
			}
		}
	}
	for i, row := range rows {
		rows[i].Required = row.Required || slices.Contains(required, row.Name)
	}
	return rows
}

// bodyFields lists first the fields that a request must have.
func (d document) bodyFields(s schema) []parameter {
	var required, others []parameter
	for _, row := range d.fields(s) {
		if row.Required {
			required = append(required, row)
		} else {
			others = append(others, row)
		}
	}
	return append(required, others...)
}

// example is the message's own or else its schema's, if either has one.
func (d document) example(m message) value {
	if len(m.Content) == 0 {
		return ""
	}
	media := m.Content[0].Value
	if media.Example == "" && media.Schema != nil {
		if examples := d.Components.Schemas.get(media.Schema.Ref.Name()).Examples; len(examples) > 0 {
			return examples[0]
		}
	}
	return media.Example
}
