// JSON whose strings are bytes, as in openpilot's files. Numbers are ints there, so larger ones are refused.
#pragma once

#include <cctype>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

struct Json {
    int number = 0; // also 1 for true
    std::string bytes;
    std::vector<Json> items;
    std::map<std::string, Json> fields;

    // What is absent is empty and zero.
    const Json &operator[](const std::string &key) const
    {
        static const Json absent;
        auto found = fields.find(key);
        return found == fields.end() ? absent : found->second;
    }
};

class JsonParser
{
  public:
    static Json parse(const std::string &text)
    {
        JsonParser parser(text.c_str());
        Json value = parser.value();
        parser.skip_space();
        if (parser.at != text.c_str() + text.size())
            throw std::runtime_error("something follows the JSON");
        return value;
    }

  private:
    const char *at;

    explicit JsonParser(const char *text) : at(text)
    {
    }

    void skip_space()
    {
        at += strspn(at, " \t\r\n");
    }

    bool take(const char *token)
    {
        skip_space();
        bool is_there = strncmp(at, token, strlen(token)) == 0;
        at += is_there ? strlen(token) : 0;
        return is_there;
    }

    void expect(const char *token)
    {
        if (!take(token))
            throw std::runtime_error(std::string("the JSON lacks a ") + token);
    }

    std::string escaped_bytes()
    {
        static const std::map<char, char> letters = {{'b', '\b'}, {'f', '\f'}, {'n', '\n'}, {'r', '\r'},
                                                     {'t', '\t'}, {'"', '"'},  {'/', '/'},  {'\\', '\\'}};
        if (*at != 'u')
            return {letters.at(*at++)};
        if (strspn(++at, "0123456789abcdefABCDEF") < 4)
            throw std::runtime_error("an escape is cut short");
        int code = std::stoi(std::string(at, 4), nullptr, 16);
        at += 4;
        if (code == 0x2028 || code == 0x2029)
            return {'\xe2', '\x80', static_cast<char>(0x80 | (code & 0x3f))};
        if (code >= 0x7f)
            throw std::runtime_error("a byte from 0x7F up is escaped");
        return {static_cast<char>(code)};
    }

    std::string string()
    {
        std::string bytes;
        for (expect("\""); *at != '"';) {
            char byte = *at++;
            if (static_cast<unsigned char>(byte) < 0x20)
                throw std::runtime_error("a byte below 0x20 is not escaped");
            bytes += byte == '\\' ? escaped_bytes() : std::string{byte};
        }
        at++;
        return bytes;
    }

    Json value()
    {
        Json json;
        if (take("[")) {
            while (!take("]")) {
                if (!json.items.empty())
                    expect(",");
                json.items.push_back(value());
            }
        } else if (take("{")) {
            while (!take("}")) {
                if (!json.fields.empty())
                    expect(",");
                std::string key = string();
                expect(":");
                if (!json.fields.emplace(key, value()).second)
                    throw std::runtime_error("the key " + key + " is there twice");
            }
        } else if (take("true")) {
            json.number = 1;
        } else if (*at == '"') {
            json.bytes = string();
        } else if (!take("false")) {
            size_t digits = strspn(at, "0123456789");
            json.number = std::stoi(std::string(at, digits));
            at += digits;
        }
        return json;
    }
};
