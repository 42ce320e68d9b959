// Package contract holds what crosses Orderfeed's boundaries: wire types, error codes, NATS subjects, the digest and
// the OpenAPI description. It imports only the standard library, so that servers and clients can share it.
package contract
