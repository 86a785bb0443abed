#include "core/history/schema.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>

#include <array>

#include "core/history/history.h"
#include "core/model/error.h"

namespace rafter {
namespace {

constexpr int kApplicationId = 0x52616674;  // "Raft"

// Step n takes a history from version n to n + 1. A released step never changes.
constexpr std::array<const char*, History::kSchemaVersion> kMigrations{R"(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  uuid TEXT NOT NULL UNIQUE DEFAULT (lower(
    hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) ||
    '-a' || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))),
  state TEXT NOT NULL,
  started_at TEXT NOT NULL,
  command TEXT NOT NULL,
  note TEXT,
  reference TEXT,
  rafter_version TEXT,
  writer_host TEXT NOT NULL,
  writer_pid INTEGER NOT NULL
);
-- A run's roofs, entries and findings, each as its object in the report format.
CREATE TABLE parts (
  run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  kind TEXT NOT NULL,
  position INTEGER NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (run, kind, position)
);
)"};

// Throws unless this Rafter can use the database.
int usable_version(SQLite::Database& database) {
  // One statement, so that all three figures are from before or after another writer's migration.
  SQLite::Statement query(
      database,
      "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
      " FROM pragma_user_version, pragma_application_id");
  query.executeStep();
  const int version = query.getColumn(0);
  const int application = query.getColumn(1);
  const int objects = query.getColumn(2);
  if (version < 0 || (application != kApplicationId && (objects > 0 || version > 0))) {
    throw Error(Fault::unavailable, "it is another program's database",
                "Move it away, or set RAFTER_HOME to another folder.");
  }
  if (version > History::kSchemaVersion) {
    throw Error(Fault::unavailable,
                fmt::format("it has schema version {}, and this Rafter knows up to version {}",
                            version, History::kSchemaVersion),
                "Use a newer Rafter, or set RAFTER_HOME to another folder.");
  }
  return version;
}

}  // namespace

void migrate(SQLite::Database& database) {
  if (usable_version(database) == History::kSchemaVersion) return;
  WriteTransaction transaction(database);
  // Another process may have migrated it while this one waited for the lock.
  for (int version = usable_version(database); version < History::kSchemaVersion; ++version) {
    database.exec(kMigrations.at(version));
  }
  database.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId,
                            History::kSchemaVersion));
  transaction.commit();
}

WriteTransaction::WriteTransaction(SQLite::Database& database) : database_(&database) {
  database.exec("BEGIN IMMEDIATE");
}

WriteTransaction::~WriteTransaction() {
  if (database_ != nullptr) database_->tryExec("ROLLBACK");
}

void WriteTransaction::commit() {
  database_->exec("COMMIT");
  database_ = nullptr;
}

}  // namespace rafter
