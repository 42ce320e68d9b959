// Package contract holds what crosses Orderfeed's boundaries: wire types, error codes, NATS subjects, the digest and
// the OpenAPI description. It imports no server code and no store driver, so that servers and clients can share it.
package contract
