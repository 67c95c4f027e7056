#include "graph/validate/variable_checker.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {

bool VariableChecker::has_variables(const Op& op) {
    return op.signature().type().has_variables() || op.scheme().body.type().has_variables() ||
           std::ranges::any_of(op.arguments(), &Term::has_variables) ||
           std::ranges::any_of(op.scheme().parameters, &Term::has_variables);
}

bool VariableChecker::check(Node node, const Op& op, std::span<const Term> parameters) {
    node_ = node;
    const Term& scope = scope_of(parameters);
    const bool has_callee = op.kind() == OpKind::Call || op.kind() == OpKind::LoadFunction;
    const Term& own = scope_of(op.scheme().parameters);
    bool sound = check_term(own, own);
    sound &= check_term(op.scheme().body.type(), has_callee ? own : scope);
    sound &= check_term(op.signature().type(), scope);
    for (const Term& argument : op.arguments()) sound &= check_term(argument, scope);
    for (const Type* function : {&op.scheme().body.type(), &op.signature().type()}) {
        sound = sound && check_ports((*function)[0]) && check_ports((*function)[1]);
    }
    return sound;
}

/// The parameters as one term, so that functions with equal parameters share their verdicts.
const Term& VariableChecker::scope_of(std::span<const Term> parameters) {
    Term& scope = scopes_[parameters.empty() ? nullptr : parameters.data()];
    if (!scope) scope = Term::list({parameters.begin(), parameters.end()});
    return scope;
}

bool VariableChecker::check_term(const Term& term, const Term& scope) {
    if (!term.has_variables()) return true;
    if (const auto known = verdicts_.find({term, scope}); known != verdicts_.end()) return known->second;
    bool sound = true;
    if (term.is(Form::Variable)) {
        sound = check_variable(term, scope);
    } else {
        for (const Term& item : term.items()) sound &= check_term(item, scope);
    }
    return verdicts_[{term, scope}] = sound;
}

bool VariableChecker::check_variable(const Term& variable, const Term& scope) {
    if (variable.number() >= scope.items().size()) {
        diagnostics_.add(
            {.code = Code::InvalidVariable,
             .where = node_,
             .message = fmt::format("{} is not declared: the function has {}", to_string(variable),
                                    counted(scope.items().size(), "parameter"))});
        return false;
    }
    if (scope[variable.number()] == variable[0]) return true;
    const std::string declared = to_string(scope[variable.number()]);
    const std::string used = to_string(variable[0]);
    diagnostics_.add({.code = Code::InvalidVariable,
                      .where = node_,
                      .message = fmt::format("{} is declared as a {}, but used as a {}", to_string(variable),
                                             declared, used),
                      .expected = declared,
                      .found = used});
    return false;
}

/// A row variable would leave the number of ports open.
bool VariableChecker::check_ports(const Term& row) {
    if (!row.has_variables()) return true;
    if (const auto known = port_verdicts_.find(row); known != port_verdicts_.end()) return known->second;
    const auto splice = std::ranges::find(row.items(), Form::Splice, &Term::form);
    const bool sound = splice == row.items().end();
    if (!sound && port_verdicts_.emplace(*splice, false).second) {
        diagnostics_.add(
            {.code = Code::NotAType,
             .where = node_,
             .message = fmt::format("the row variable {} cannot be the type of a port", to_string(*splice)),
             .expected = to_string(Term::type_kind()),
             .found = to_string(*splice)});
    }
    return port_verdicts_[row] = sound;
}

}  // namespace hugrun
