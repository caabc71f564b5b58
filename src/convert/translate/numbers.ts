import {
  binary,
  call,
  choose,
  constant,
  index,
  itemAt,
  joined,
  list,
  method,
  unary,
  valueToday,
} from '../cel/build.ts';
import { concatenate } from '../cel/coerce.ts';
import { mapList, withName } from '../cel/loops.ts';
import { type Cel, listType, NUMBER, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { define, type TerraformFunction, variadic } from './signature.ts';

const op = (left: Cel, operator: string, right: Cel | number): Cel =>
  binary(left, operator, typeof right === 'number' ? constant(right) : right);
const int = (value: Cel): Cel => (Number.isInteger(value.constant) ? value : call('int', NUMBER, value));

/** `int` cuts towards zero, which is one short on one side of it. */
function rounded(beyond: '<' | '>', step: '-' | '+'): TerraformFunction {
  return define([NUMBER], (number) =>
    withName(number, 'n', (n) => choose(op(n, beyond, int(n)), op(int(n), step, 1), int(n))),
  );
}

function extreme(position: (count: number) => number): TerraformFunction {
  return variadic(NUMBER, (numbers) => itemAt(call('sort', listType(NUMBER), list(numbers)), position(numbers.length)));
}

const POWERS_OF_TWO = constant(Array.from({ length: 33 }, (_, bits) => 2 ** (32 - bits)));

/** How many IPv4 addresses a prefix of this length covers. */
const blockSize = (length: Cel): Cel => index(POWERS_OF_TWO, length);

/** Gives `use` the first address of an IPv4 prefix as a number, and the prefix's length. IPv6 fails in `int`. */
function withPrefix(prefix: Cel, use: (start: Cel, length: Cel) => Cel): Cel {
  if (String(valueToday(prefix)).includes(':')) refuse('it computes an IPv6 address');
  const withDots = method(prefix, 'replace', STRING, constant('/'), constant('.'));
  const texts = method(withDots, 'split', listType(STRING), constant('.'));
  const numbers = mapList(texts, (text) => call('int', NUMBER, text));
  return withName(numbers, 'net', (net) => {
    const address = [1, 2, 3].reduce((sum, at) => op(op(sum, '*', 256), '+', itemAt(net, at)), itemAt(net, 0));
    const length = itemAt(net, 4);
    return withName(blockSize(length), 'count', (count) => use(op(op(address, '/', count), '*', count), length));
  });
}

function dotted(address: Cel): Cel {
  const bytes = (number: Cel): Cel =>
    list([2 ** 24, 2 ** 16, 2 ** 8, 1].map((unit) => op(op(number, '/', unit), '%', 256)));
  return joined(withName(address, 'address', bytes), '.');
}

/** The value, or a failure if the test is false: Terraform refuses an address outside its prefix. */
function onlyIf(test: Cel, value: Cel): Cel {
  return itemAt(choose(test, list([value]), list([])), 0);
}

function cidrhost(prefix: Cel, host: Cel): Cel {
  return withPrefix(prefix, (start, length) =>
    withName(blockSize(length), 'hosts', (count) => {
      const offset = choose(op(host, '<', 0), op(count, '+', int(host)), int(host));
      return onlyIf(op(op(offset, '>=', 0), '&&', op(offset, '<', count)), dotted(op(start, '+', offset)));
    }),
  );
}

function cidrsubnet(prefix: Cel, bits: Cel, number: Cel): Cel {
  return withPrefix(prefix, (start, length) => {
    const longer = op(length, '+', int(bits));
    return withName(op(int(number), '*', blockSize(longer)), 'offset', (offset) =>
      onlyIf(
        op(op(offset, '>=', 0), '&&', op(offset, '<', blockSize(length))),
        concatenate([dotted(op(start, '+', offset)), constant('/'), longer]),
      ),
    );
  });
}

export const NUMBER_FUNCTIONS: Record<string, TerraformFunction> = {
  abs: define([NUMBER], (value) => choose(op(value, '<', 0), unary('-', value), value)),
  signum: define([NUMBER], (number) =>
    withName(number, 'n', (n) => choose(op(n, '>', 0), constant(1), choose(op(n, '<', 0), constant(-1), constant(0)))),
  ),
  floor: rounded('<', '-'),
  ceil: rounded('>', '+'),
  min: extreme(() => 0),
  max: extreme((count) => count - 1),
  parseint: define([STRING, NUMBER], (text, base) =>
    base.constant === 10 ? call('int', NUMBER, text) : refuse('its parseint() has a base other than 10'),
  ),
  cidrhost: define([STRING, NUMBER], cidrhost),
  cidrsubnet: define([STRING, NUMBER, NUMBER], cidrsubnet),
  cidrnetmask: define([STRING], (prefix) =>
    withPrefix(prefix, (_start, length) => dotted(op(constant(2 ** 32), '-', blockSize(length)))),
  ),
};
