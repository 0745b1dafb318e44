// Bicep needs a module for each level of scope. What they give is decided here.
import { assignment, roles } from '../names.bicep'

@export()
type right = { scope: string, condition: string, actions: string[] }

@description('The GUID of the custom role that holds the further actions at one scope.')
@export()
func customRoleGuid(name string, given right) string => guid(name, toLower(given.scope))

@export()
func customRole(name string, given right) object => {
  roleName: '${name} ${uniqueString(toLower(given.scope))}'
  description: 'What the policy of ${name} needs besides reading and assigning roles.'
  type: 'CustomRole'
  assignableScopes: [given.scope]
  permissions: [{ actions: given.actions }]
}

@description('The properties of each assignment. The administrator role is never given without a condition.')
@export()
func assignments(name string, given right, principalId string) object[] => [
  // By this `rolecall apply` knows that there is an app, whose holds it must respect.
  { ...assignment(roles.reader, principalId), description: 'For the app ${name}.' }
  ...(empty(given.condition)
    ? []
    : [{ ...assignment(roles.rbacAdministrator, principalId), condition: given.condition, conditionVersion: '2.0' }])
  ...(empty(given.actions) ? [] : [assignment(customRoleGuid(name, given), principalId)])
]
