package mongodb

import (
	"errors"
	"slices"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver"
)

// Server error codes, from MongoDB's error_codes.yml.
const (
	codeUnauthorized      = 13
	codeLockTimeout       = 24
	codeLockBusy          = 46
	codeNamespaceExists   = 48
	codeWriteConflict     = 112
	codeConflictingDDL    = 117
	codeNoSuchTransaction = 251
	codeDuplicateKey      = 11000
)

const labelTransient = "TransientTransactionError"

var (
	// outageCodes are what a server answers while it is stopping, starting, electing, changing its layout or cut off
	// from its peers. They include a cursor that a mongos lost with its shard's primary.
	outageCodes = []int{
		6, 7, 43, 50, 64, 89, 90, 91, 133, 134, 175, 187, 189, 202, 211, 237, 262, 290, 317, 319, 355, 371, 384, 406, 412,
		453, 9001, 10107, 11600, 11601, 11602, 13435, 13436, 46841, 56846, 91331, 10045600,
	}
	// overloadCodes say that a server refuses work for now, or has run out of sessions, files, cache or disk.
	overloadCodes = []int{261, 264, 365, 402, 407, 433, 449, 450, 462, 14031}
	// retryLabels are the server's own word that an error will pass. They cover codes that are newer than these lists.
	retryLabels = []string{driver.ErrRetryableError, driver.RetryableWriteError}
	// staleSnapshotCodes say that a snapshot's time is gone or not there yet, or that a chunk has moved since.
	staleSnapshotCodes = []int{150, 239, 246, 249, 250, 272, 343, 13388}
)

// Unavailable reports whether err means that MongoDB is away, slow or overloaded, so that trying again later may work.
func Unavailable(err error) bool {
	unreachable := mongo.IsNetworkError(err) || mongo.IsTimeout(err) || errors.Is(err, mongo.ErrClientDisconnected)
	refused := hasCode(err, outageCodes...) || overloaded(err) || hasLabel(err, retryLabels...)
	inDoubt := errors.Is(err, errCommitUnknown) || unconfirmed(err)
	return unreachable || poolCleared(err) || refused || transient(err) || inDoubt
}

// DuplicateKey reports whether a write hit a unique index. Unlike the driver's test, it covers multi-collection writes.
func DuplicateKey(err error) bool { return hasCode(err, codeDuplicateKey) }

// overloaded reports whether the server asks for less work. The driver gives the same label to a connection that it
// could not open, which is left out here.
func overloaded(err error) bool {
	return hasCode(err, overloadCodes...) || hasLabel(err, driver.ErrSystemOverloadedError) && !mongo.IsNetworkError(err)
}

// transient reports whether a transaction was rolled back for a cause that running it again can overcome.
func transient(err error) bool {
	return hasLabel(err, labelTransient) ||
		hasCode(err, codeWriteConflict, codeNoSuchTransaction, codeLockTimeout) ||
		hasCode(err, staleSnapshotCodes...)
}

// unconfirmed reports whether a command did its work but no majority was seen to have it. The driver hands this on as
// an error of its own, which has no code.
func unconfirmed(err error) bool {
	refusal, ok := errors.AsType[driver.WriteCommandError](err)
	return ok && refusal.WriteConcernError != nil
}

func poolCleared(err error) bool {
	var retryable interface{ Retryable() bool }
	return errors.As(err, &retryable) && retryable.Retryable()
}

func hasCode(err error, codes ...int) bool {
	return slices.ContainsFunc(mongo.ErrorCodes(err), func(code int) bool { return slices.Contains(codes, code) })
}

func hasLabel(err error, labels ...string) bool {
	labelled, ok := errors.AsType[mongo.LabeledError](err)
	return ok && slices.ContainsFunc(labels, labelled.HasErrorLabel)
}
