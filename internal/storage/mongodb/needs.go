package mongodb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
)

// neededActions are the privileges that the services use on their database. The role readWrite has them all.
var neededActions = []string{
	"changeStream", "createCollection", "createIndex", "find", "insert", "listCollections", "remove", "update",
}

// CheckNeeds fails, and names the cause, if the user or the server's settings would stop a service or break a promise.
// What would only slow down recovery from a crash is logged.
func CheckNeeds(ctx context.Context, db *mongo.Database) error {
	checks := []func(context.Context, *mongo.Database) error{checkPrivileges, checkJournal, checkKills}
	for _, check := range checks {
		if err := check(ctx, db); err != nil {
			return fmt.Errorf("MongoDB at ORDERFEED_MONGO_URI: %w", err)
		}
	}
	return nil
}

func checkPrivileges(ctx context.Context, db *mongo.Database) error {
	var status struct {
		AuthInfo struct {
			Users      []bson.Raw `bson:"authenticatedUsers"`
			Privileges []struct {
				Resource struct {
					// DB is empty for every database, and nil for a resource of another kind.
					DB          *string `bson:"db"`
					AnyResource bool    `bson:"anyResource"`
				} `bson:"resource"`
				Actions []string `bson:"actions"`
			} `bson:"authenticatedUserPrivileges"`
		} `bson:"authInfo"`
	}
	command := bson.D{{Key: "connectionStatus", Value: 1}, {Key: "showPrivileges", Value: true}}
	if err := db.RunCommand(ctx, command).Decode(&status); err != nil {
		return fmt.Errorf("read the user's privileges: %w", err)
	}
	if len(status.AuthInfo.Users) == 0 {
		err := findNothing(ctx, db, readconcern.Majority())
		if hasCode(err, codeUnauthorized) {
			return errors.New("the server demands a user and a password, and the URI has none")
		}
		return err
	}
	missing := slices.Clone(neededActions)
	if Routed(db) {
		missing = append(missing, "collStats")
	}
	for _, privilege := range status.AuthInfo.Privileges {
		on := privilege.Resource
		if on.AnyResource || on.DB != nil && (*on.DB == "" || *on.DB == db.Name()) {
			missing = slices.DeleteFunc(missing, func(action string) bool { return slices.Contains(privilege.Actions, action) })
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the user lacks the privileges %s on the database %q; give it the role readWrite there",
			strings.Join(missing, ", "), db.Name())
	}
	return nil
}

// checkJournal refuses a replica set whose majority reads can show a write that a power cut then undoes. The feed would
// have published it. Only a user with the role clusterMonitor can see this setting, and not through a mongos.
func checkJournal(ctx context.Context, db *mongo.Database) error {
	if Routed(db) {
		return nil
	}
	var reply struct {
		Config struct {
			Journaled bool `bson:"writeConcernMajorityJournalDefault"`
		} `bson:"config"`
	}
	err := db.Client().Database("admin").RunCommand(ctx, bson.M{"replSetGetConfig": 1}).Decode(&reply)
	switch {
	case Unavailable(err):
		return fmt.Errorf("read the replica set's settings: %w", err)
	case err == nil && !reply.Config.Journaled:
		return errors.New("the replica set has writeConcernMajorityJournalDefault set to false, " +
			"so readers could get changes that a crash then undoes; set it to true")
	}
	return nil
}

// checkKills tries the commands of abortAbandoned, on a session that does nothing.
func checkKills(ctx context.Context, db *mongo.Database) error {
	return db.Client().UseSession(ctx, func(unused context.Context) error {
		_, err := findAbandoned(ctx, db)
		if err == nil {
			err = killSessions(ctx, db, mongo.SessionFromContext(unused).ID())
		}
		reportRefusal(db, err)
		return nil
	})
}
