# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

found=$(query_grants 'SELECT DISTINCT true FROM grants WHERE held;')
refuse_if_found "The grant $SHELLFORM_KEY" "$found"
found=$(query_grants 'SELECT DISTINCT true FROM grants WHERE wanted;')
[ -n "$found" ] || fail "There is nothing to grant: the role $ROLE${SCHEMA:+ or the schema $SCHEMA} does not exist, or the role is the owner."

# Statements that are sent together share a transaction.
query_grants "SELECT string_agg(CASE WHEN wanted THEN give ELSE take END, ';') FROM grants WHERE held <> wanted \\gexec"
describe_server
