/* Translating statements. */
#include "optimise/analyse/builder.h"

#include "optimise/analyse/noreturn.h"
#include "optimise/analyse/obstacle.h"
#include "syntax/symbol.h"

enum { DEEPEST_LOOP = 8 };

static void build_branch(builder *self, statement_list *to, const node *code)
{
    branch outer = enter_branch(self, to);
    build_statement(self, code);
    leave_branch(self, outer);
}

/* Declarations */

static void build_declaration(builder *self, const node *declaration)
{
    for (const node *each = declaration->children; each; each = each->next) {
        const symbol *object = each->kind == NODE_DECLARATOR ? each->symbol : NULL;
        if (!object || object->kind != SYMBOL_OBJECT || node_has_static_storage(each))
            continue;
        variable *named = variable_for(self, object);
        for (const loop_ir *around = self->loop; around && named; around = around->outer)
            named->is_transient |= is_building_header(around);
        if (each->left && initialise_array(self, each))
            continue;
        if (each->left)
            initialise(self, each, object, build_converted(self, each->left, object->type));
        else if (named) /* any value will do */
            assign(self, named, expr_constant(named->type, 0));
    }
}

/* Jumps */

/* `target` is NULL for the nest itself. */
static void add_jump(builder *self, const node *source, const statement *target)
{
    add_statement(self, (statement){target ? STATEMENT_JUMP : STATEMENT_EXIT, .leaves = target,
                                    .source = source});
    if (target && target->loop)
        target->loop->may_fall_through = true;
    for (loop_ir *each = self->loop; each && (!target || each->begin > target->position);
         each = each->outer) {
        each->effects.jump_out = source;
        each->header_has_effects |= is_building_header(each);
    }
}

static void build_return(builder *self, const node *whole)
{
    const activation *frame = self->frame;
    if (whole->children) {
        const expr *value =
            build_converted(self, whole->children, frame->function->right->type->target);
        if (frame->result)
            assign(self, frame->result, value);
    }
    add_jump(self, whole, frame->returns_by);
}

/* Selections */

/* Returns what follows the declaration that one may begin with. */
static const node *build_selector(builder *self, const node *whole, const expr **value)
{
    const node *part = whole->children;
    *value = expr_unknown(SCALAR_I32);
    if (part->kind == NODE_DECLARATION) {
        build_declaration(self, part);
        part = part->next;
    }
    if (part->kind >= NODE_DECLARATION)
        return part;
    *value = build_value(self, part);
    return part->next;
}

/* A chain of `else if` is one node, whose conditions and statements alternate. */
static void build_if(builder *self, const node *whole)
{
    const expr *condition;
    const node *part = build_selector(self, whole, &condition);
    branch outer = {self->out, self->always_in};
    for (;;) {
        statement *made = add_statement(
            self, (statement){STATEMENT_IF, .value = expr_convert(SCALAR_BOOL, condition)});
        build_branch(self, &made->body, part);
        enter_branch(self, &made->otherwise);
        if (!(part = part->next) || part->kind >= NODE_DECLARATION)
            break;
        condition = build_condition(self, part);
        part = part->next;
    }
    if (part)
        build_statement(self, part);
    leave_branch(self, outer);
}

/* Whether a statement has a case for the value. The last of its children is what follows those. */
static const expr *has_case(builder *self, const node *labelled, const expr *value)
{
    const expr *is_found = expr_constant(SCALAR_BOOL, 0);
    for (const node *each = labelled->children; each && each->kind < NODE_DECLARATION;
         each = each->next) {
        const expr *label = expr_convert(value->type, build_value(self, each));
        is_found = expr_binary(EXPR_OR, is_found,
                               each->end->kind == ':' && each->first[-1].kind == KEYWORD_CASE
                                   ? expr_binary(EXPR_EQUAL, value, label)
                                   : expr_unknown(SCALAR_BOOL));
    }
    return is_found;
}

static bool has_default(const node *labelled)
{
    const node *inner = labelled->children;
    while (inner && inner->kind < NODE_DECLARATION)
        inner = inner->next;
    const token *word = labelled->first, *end = inner ? inner->first : labelled->end;
    while (word < end && word->kind != KEYWORD_DEFAULT)
        word++;
    return word < end;
}

/* A switch is a block in which each case runs if it, or one before it, is the value's. */
static void build_switch(builder *self, const node *whole)
{
    const expr *value;
    const node *body = build_selector(self, whole, &value);
    const node *first = body->at->kind == '{' ? body->children : body;
    value = snapshot(self, value->type < SCALAR_I32 ? expr_convert(SCALAR_I32, value) : value);
    const expr *has_any = expr_constant(SCALAR_BOOL, 0), *is_entered = has_any;
    for (const node *each = first; each; each = each->next)
        has_any = is_case(each)
                      ? snapshot(self, expr_binary(EXPR_OR, has_any, has_case(self, each, value)))
                      : has_any;
    const statement *outer_breaks = self->frame->breaks_by;
    statement *made = add_statement(self, (statement){.kind = STATEMENT_BLOCK});
    branch outer = enter_branch(self, &made->body);
    self->frame->breaks_by = made;
    for (const node *each = first; each; each = each->next) {
        if (is_case(each) || each == first)
            self->out = &made->body;
        if (is_case(each)) {
            const expr *is_its = has_case(self, each, value);
            is_its = has_default(each) ? expr_binary(EXPR_OR, is_its, expr_not(has_any)) : is_its;
            is_entered = snapshot(self, expr_binary(EXPR_OR, is_entered, is_its));
        }
        if (is_case(each) || each == first)
            self->out = &add_statement(self, (statement){STATEMENT_IF, .value = is_entered})->body;
        build_statement(self, each);
    }
    self->frame->breaks_by = outer_breaks;
    leave_branch(self, outer);
}

/* Loops */

static clause **build_tests(builder *self, const node *condition, clause **to)
{
    const node *bare = node_bare(condition);
    if (bare->kind == NODE_BINARY && bare->at->kind == TOKEN_AND)
        return build_tests(self, bare->right, build_tests(self, bare->left, to));
    clause *made = *to = NEW(clause, .next = NULL);
    self->out = &made->statements;
    made->value = build_condition(self, condition);
    self->loop->may_fall_through |= !expr_is(made->value, 1);
    return &made->next;
}

static const expr *ownership_test(const expr *affinity)
{
    scalar of = affinity->type;
    bool is_word = of >= SCALAR_BOOL && of <= SCALAR_U64;
    if (!is_word && of != SCALAR_GLOBAL)
        return expr_unknown(SCALAR_BOOL);
    const char *test = !is_word           ? "__upc_owns_address"
                       : of == SCALAR_U64 ? "__upc_owns_unsigned"
                                          : "__upc_owns_signed";
    return expr_binary(
        EXPR_OR, expr_make((expr){EXPR_NESTED, .type = SCALAR_BOOL}),
        expr_make((expr){EXPR_INTRINSIC, SCALAR_BOOL, .name = test, .operands = {affinity}}));
}

static void build_affinity(builder *self, loop_ir *made, const node *affinity)
{
    for (loop_ir *each = made->outer; each; each = each->outer)
        each->effects.may_reach_forall = true;
    self->effects.may_reach_forall = true;
    if (self->is_in_forall)
        return;
    made->affinity = NEW(clause, .next = NULL);
    self->out = &made->affinity->statements;
    made->affinity->value = build_value(self, affinity);
    made->is_own = ownership_test(made->affinity->value);
}

static void build_body(builder *self, const statement *whole, const node *body)
{
    loop_ir *made = whole->loop;
    activation *frame = self->frame;
    const statement *breaks_by = frame->breaks_by, *continues_by = frame->continues_by;
    bool was_in_forall = self->is_in_forall;
    made->body_begin = self->nest->position_count++;
    made->body = NEW(statement, STATEMENT_BLOCK, .position = made->body_begin);
    frame->breaks_by = whole;
    frame->continues_by = made->body;
    self->is_in_forall |= made->affinity != NULL;
    self->out = &made->body->body;
    self->always_in = made;
    if (!self->skips_body || made->outer || made->is_in_call)
        build_statement(self, body);
    self->always_in = NULL;
    self->is_in_forall = was_in_forall;
    frame->breaks_by = breaks_by;
    frame->continues_by = continues_by;
    made->body_end = self->nest->position_count;
}

static loop_ir *add_loop(builder *self, const node *whole)
{
    nest *within = self->nest;
    loop_ir *made = NEW(loop_ir, within->loop_count++, whole, self->frame->call != NULL,
                        whole->at->kind != KEYWORD_DO, .outer = self->loop);
    int depth = 0;
    for (const loop_ir *each = made; each; each = each->outer)
        depth++;
    if (depth > DEEPEST_LOOP)
        within->obstacle.cause = "its loops nest too deeply";
    loop_ir **place = made->outer ? &made->outer->inner : &within->root;
    while (made->outer && *place)
        place = &(*place)->next;
    return *place = made;
}

static void build_loop(builder *self, const node *whole)
{
    loop parts = loop_parts(whole);
    const node *condition = loop_condition(whole);
    if (parts.start)
        build_statement(self, parts.start);
    loop_ir *made = add_loop(self, whole);
    const statement *added = add_statement(self, (statement){STATEMENT_LOOP, .loop = made});
    access **accesses = self->next_access;
    branch outer = enter_branch(self, NULL);
    made->begin = self->nest->position_count++;
    self->loop = made;
    if (condition)
        build_tests(self, condition, &made->tests);
    if (parts.affinity)
        build_affinity(self, made, parts.affinity);
    build_body(self, added, parts.body);
    self->out = &made->step;
    if (parts.step)
        build_statement(self, parts.step);
    made->end = self->nest->position_count;
    made->accesses = *accesses;
    self->loop = made->outer;
    leave_branch(self, outer);
}

/* do ... while (0) */
static void build_once(builder *self, const node *whole)
{
    activation outer = *self->frame;
    statement *made = add_statement(self, (statement){.kind = STATEMENT_BLOCK});
    self->frame->breaks_by = self->frame->continues_by = made;
    build_branch(self, &made->body, whole->children);
    self->frame->breaks_by = outer.breaks_by;
    self->frame->continues_by = outer.continues_by;
}

/* Any statement */

static bool may_continue(const node *code)
{
    const token *word = code->first;
    while (word < code->end && word->kind != KEYWORD_CONTINUE)
        word++;
    return word < code->end;
}

const expr *build_statements(builder *self, const node *first, const node *last)
{
    const node *dead = find_dead_end(first);
    for (const node *each = first; each; each = each->next) {
        if (each == dead) {
            add_dead_end(self, each, true);
            if (!self->may_have_labels)
                break;
            dead = NULL;
        }
        if (!each->next && last)
            return build_value(self, last);
        build_statement(self, each);
        if (self->always_in && may_continue(each))
            self->always_in = NULL;
    }
    return expr_unknown(last ? scalar_of(type_decayed(last->type)) : SCALAR_NONE);
}

static void build_keyword_statement(builder *self, const node *whole)
{
    switch (whole->at->kind) {
    case '{': build_statements(self, whole->children, NULL); break;
    case KEYWORD_IF: build_if(self, whole); break;
    case KEYWORD_SWITCH: build_switch(self, whole); break;
    case KEYWORD_DO: build_once(self, whole); break;
    case KEYWORD_RETURN: build_return(self, whole); break;
    case KEYWORD_BREAK: add_jump(self, whole, self->frame->breaks_by); break;
    case KEYWORD_CONTINUE: add_jump(self, whole, self->frame->continues_by); break;
    default:
        for (const node *child = whole->children; child; child = child->next)
            build_statement(self, child);
        if (whole->at->kind == KEYWORD_GOTO)
            add_jump(self, whole, NULL);
    }
}

void build_statement(builder *self, const node *any)
{
    if (self->nest->obstacle.cause)
        return;
    if (any->kind < NODE_DECLARATION) {
        build_value(self, any);
    } else if (any->kind == NODE_DECLARATION) {
        build_declaration(self, any);
    } else if (any->kind == NODE_LOOP || node_is_while(any)) {
        build_loop(self, any);
    } else if (any->kind == NODE_SYNC) {
        if (any->left)
            build_value(self, any->left);
        add_synchronisation(self, any,
                            (reason){.cause = arena_printf("'%.*s' on line %u synchronises",
                                                           SPELLING(any->at), any->at->line)});
    } else if (any->kind == NODE_STATEMENT && never_returns(any)) {
        add_dead_end(self, any, false);
    } else if (any->kind == NODE_STATEMENT) {
        build_keyword_statement(self, any);
    }
}
