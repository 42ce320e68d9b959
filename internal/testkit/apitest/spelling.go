package apitest

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// allowOtherSpellings loosens an operation's input. The description gives the usual spelling of a value, and the server
// also reads it in any letter case and with spaces around it.
func allowOtherSpellings(operation *openapi3.Operation) {
	for i, parameter := range operation.Parameters {
		loose := *parameter.Value
		loose.Schema = loosened(loose.Schema)
		operation.Parameters[i] = &openapi3.ParameterRef{Value: &loose}
	}
	if operation.RequestBody != nil {
		for _, media := range operation.RequestBody.Value.Content {
			media.Schema = loosened(media.Schema)
		}
	}
}

// loosened returns a copy, as responses share schemas with requests.
func loosened(strict *openapi3.SchemaRef) *openapi3.SchemaRef {
	if strict == nil {
		return nil
	}
	loose := *strict.Value
	if loose.Enum != nil && loose.Type.Includes(openapi3.TypeString) {
		var choices []string
		for _, choice := range loose.Enum {
			text, _ := choice.(string) // Where null is allowed, so is empty text.
			choices = append(choices, regexp.QuoteMeta(text))
		}
		loose.Enum, loose.Pattern = nil, "^("+strings.Join(choices, "|")+")$"
	}
	if loose.Pattern != "" {
		loose.Pattern = fmt.Sprintf(`(?i)^\s*%s`, strings.ReplaceAll(loose.Pattern[1:], "$", `\s*$`))
	}
	loose.Items, loose.AllOf, loose.AnyOf = loosened(loose.Items), eachLoosened(loose.AllOf), eachLoosened(loose.AnyOf)
	loose.Properties = openapi3.Schemas{}
	for name, property := range strict.Value.Properties {
		loose.Properties[name] = loosened(property)
	}
	return &openapi3.SchemaRef{Value: &loose}
}

func eachLoosened(strict openapi3.SchemaRefs) (loose openapi3.SchemaRefs) {
	for _, schema := range strict {
		loose = append(loose, loosened(schema))
	}
	return loose
}
