# The same facts and operations as model.orm.yaml, under a policy that the long form cannot state.
version: 6

object_types:
  expense: Integer
  person: String
  submission: String
  status: {primitive: String, allowed: [draft, approved, submitted, rejected]}
  amount: {primitive: Number, scale: 2}
  day: Date

fact_types:
  expense_claimed:
    roles: expense | claimant:person amount
    reading: "expense {expense} was claimed by {claimant} for {amount}"
  expense_has_status:
    roles: expense | status
    reading: "expense {expense} has status {status}"
  expense_approved_by:
    roles: expense | approver:person
    reading: "expense {expense} was approved by {approver}"
  expense_submitted_to_workday:
    roles: expense | submission
    reading: "expense {expense} was submitted to Workday as {submission}"
  expense_reimbursed:
    roles: expense | submission approver:person amount on_date:day
    reading: "expense {expense} was paid under {submission}, on the word of {approver}, with {amount} on {on_date}"

operations:
  approve_expense:
    description: Sign off a draft expense.
    parameters: expense approver:person
    preconditions:
      pre_draft: ['expense_has_status($expense, "draft")']
      pre_not_own_expense:
        require: ['expense_claimed($expense, $claimant, _)', '$claimant != $approver']
        remedy: Ask someone other than the claimant.
    effects:
      - set: expense_has_status($expense, "approved")
      - assert: expense_approved_by($expense, $approver)

  submit_expense_to_workday:
    description: Hand an approved expense to Workday under a new submission code.
    parameters: expense submission
    preconditions:
      pre_approved: ['expense_has_status($expense, "approved")']
    effects:
      - create: $submission
      - assert: expense_submitted_to_workday($expense, $submission)
      - set: expense_has_status($expense, "submitted")

  reimburse_expense:
    description: Pay a submitted expense, once and in full.
    parameters: expense submission approver:person amount on_date:day
    preconditions:
      pre_submitted: ['expense_submitted_to_workday($expense, $submission)']
      pre_has_approver:
        require: ['expense_approved_by($expense, $approver)']
        modality: deontic
      pre_not_paid: ['not expense_reimbursed($expense, _, _, _, _)']
      pre_claimed_amount:
        require: ['expense_claimed($expense, _, $amount)']
        remedy: Pay the amount that was claimed.
    effects:
      - assert: expense_reimbursed($expense, $submission, $approver, $amount, $on_date)
