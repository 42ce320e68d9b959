package contract

import _ "embed"

// OpenAPI describes the whole HTTP API in OpenAPI 3.1, as YAML.
//
//go:embed openapi.yaml
var OpenAPI []byte
